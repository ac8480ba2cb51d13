//! Apps that queuelint flags misbehave under real workers, and behave once its remedy is applied.

mod attempts;
mod deploys;
mod locks;
mod routes;
mod timeouts;
