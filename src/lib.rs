pub mod php;
pub mod source;
pub mod laravel;
pub mod ops;
