//! What Laravel and Horizon make of the app's PHP.

mod cache;
mod catalog;
mod composer;
mod config;
mod connections;
mod framework;
mod handler;
mod hooks;
mod horizon;
mod memo;
mod middleware;
mod names;
mod profile;
mod settings;
mod survey;
mod unread;
mod updates;
mod version;
mod waits;

pub use cache::CacheStore;
pub use catalog::{Catalog, Kind, names_queue_interface};
pub use composer::Packages;
pub use config::Config;
pub use connections::{Connection, Connections, Driver, RedisAddress, RetryAfter};
pub use framework::{Dispatch, QueueRoute, Via};
pub use handler::Handler;
pub use hooks::Hooks;
pub use horizon::{Horizon, Supervisor};
pub use middleware::{Middleware, MiddlewareKind};
pub use profile::Profile;
pub use settings::{Destination, Settings, backoff_list};
pub use survey::{Job, NEEDLES, Survey, Surveyor};
pub use unread::{Unread, UnreadReason};
pub use version::{Feature, Version};
pub use waits::Wait;
