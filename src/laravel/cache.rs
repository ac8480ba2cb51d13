use super::config::name_or_null;
use super::{Config, RedisAddress};
use crate::php::eval::Value;
use crate::source::{Name, Sourced, Span};

/// The default cache store, which holds locks and the restart signal.
#[derive(Clone, Debug)]
pub struct CacheStore {
    pub name: Sourced<Name>,
    pub driver: Name,
    pub redis: Option<RedisAddress>,
    /// The line that gives its redis database number.
    pub database_at: Span,
}

impl CacheStore {
    /// `None` if it cannot be resolved.
    pub fn read(config: &Config) -> Option<CacheStore> {
        let name = config.setting("cache.default", name_or_null).known()?.clone();
        let key = |key: &str| config.get(&format!("cache.stores.{}.{key}", name.value));
        let driver = key("driver").name().or_else(|| (name.value == "null").then(|| name.value.clone()))?;
        let connection = key("connection").or_else(|| Value::string("default")).name().filter(|_| driver == "redis");
        let database = connection
            .as_ref()
            .map(|connection| config.setting(&format!("database.redis.{connection}.database"), Value::count));
        let redis = connection.and_then(|connection| RedisAddress::of(&connection, config));
        let in_effect =
            |database: &&Sourced<u64>| redis.as_ref().is_some_and(|address| address.database == database.value);
        let database_at = database
            .as_ref()
            .and_then(|database| database.known())
            .filter(in_effect)
            .map_or(Span::BUILTIN, Sourced::decided_at);
        Some(CacheStore { database_at, redis, name, driver })
    }
}
