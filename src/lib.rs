//! Finds the Laravel queue settings that lose, duplicate and strand jobs. `docs/architecture.md` is the map.

pub mod cli;
pub mod fix;
pub mod laravel;
pub mod model;
pub mod ops;
pub mod php;
pub mod project;
pub mod report;
pub mod rules;
pub mod source;
