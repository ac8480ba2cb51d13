//! queuelint's verdicts, held against what Laravel 8.83 really does.
//!
//! Install Debian's `php-cli php-laravel-framework php-sqlite3 php-redis redis-server` and git, then run
//! `cargo test --test laravel -- --ignored`.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod differential;
mod harness;
mod host;
mod live;
mod process;
mod proof;
mod specimen;
