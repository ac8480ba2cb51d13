//! The one shell reader. Every command line, from whatever platform, becomes a worker or a deploy step here.

mod artisan;
mod condition;
mod programs;
mod run;
mod syntax;
pub mod words;

pub use artisan::action_of;
pub use programs::is_shell;
pub use run::{Scope, Shell, Trace};
pub use syntax::Script;
