//! The one shell reader. Every command line, from whatever platform, becomes a worker or a deploy step here.

mod artisan;
mod condition;
mod delivery;
mod programs;
mod restarts;
mod run;
mod scope;
mod statements;
mod syntax;
pub mod words;

pub use artisan::action_of;
pub use delivery::holds_data;
pub use programs::is_shell;
pub use run::{Shell, Trace};
pub use scope::Scope;
pub use syntax::Script;
