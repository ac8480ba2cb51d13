use super::Config;
use super::config::name_or_null;
use crate::php::eval::{Array, Entry, Value};
use crate::source::{Name, Seconds, Setting, Sourced, Span};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// Also `deferred` and `background`: no worker is involved.
    Sync,
    Null,
    Database,
    Redis,
    Beanstalkd,
    Sqs,
    Custom,
    Unknown,
}

/// When a reserved job is handed out again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RetryAfter {
    After(Sourced<Seconds>),
    Never,
    Unknown,
}

impl RetryAfter {
    pub fn known(&self) -> Option<&Sourced<Seconds>> {
        match self {
            RetryAfter::After(seconds) => Some(seconds),
            _ => None,
        }
    }
}

/// A redis database. The server may hold a password, so it is never shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RedisAddress {
    server: Name,
    pub database: u64,
}

#[derive(Clone, Debug)]
pub struct Connection {
    pub name: Name,
    pub driver: Driver,
    /// The key that opens the connection's block.
    pub at: Span,
    /// The block itself, if it is written as an array.
    pub block: Option<Span>,
    pub default_queue: Setting<Name>,
    /// The `queue` entry, when it is a list, which no driver accepts.
    pub queue_list: Option<Span>,
    pub retry_after: RetryAfter,
    /// Whether the value of `retry_after` is the driver's fallback.
    pub lacks_retry_after: bool,
    pub block_for: Setting<Seconds>,
    pub after_commit: Setting<bool>,
    /// A `timeout` entry, which is never read.
    pub timeout_key: Option<Span>,
    /// The redis or database connection that holds the jobs.
    pub storage: Setting<Name>,
    table: Setting<Name>,
    pub redis: Option<RedisAddress>,
}

impl Connection {
    pub fn needs_worker(&self) -> bool {
        !matches!(self.driver, Driver::Sync | Driver::Null)
    }

    /// Whether a job pushed on one connection may be popped through the other.
    pub fn may_share_store(&self, other: &Connection) -> bool {
        let may_equal = |a: &Setting<Name>, b: &Setting<Name>| a.value().zip(b.value()).is_none_or(|(a, b)| a == b);
        match (self.driver, other.driver) {
            _ if self.name == other.name => true,
            (Driver::Redis, Driver::Redis) => {
                may_equal(&self.storage, &other.storage) || (self.redis.is_some() && self.redis == other.redis)
            }
            (Driver::Database, Driver::Database) => {
                may_equal(&self.storage, &other.storage) && may_equal(&self.table, &other.table)
            }
            (a, b) => a == b,
        }
    }

    fn read(name: &Name, entry: &Entry, config: &Config) -> Connection {
        let unknown = Array::unknown();
        let block = entry.value.as_array().unwrap_or(&unknown);
        let driver = match block.get("driver").name().as_deref() {
            Some("sync" | "deferred" | "background") => Driver::Sync,
            Some("null") => Driver::Null,
            Some("database") => Driver::Database,
            Some("redis") => Driver::Redis,
            Some("beanstalkd") => Driver::Beanstalkd,
            Some("sqs") => Driver::Sqs,
            Some(_) => Driver::Custom,
            None => Driver::Unknown,
        };
        let written = block.setting("retry_after", Value::seconds);
        let retry_after = match (driver, written.clone()) {
            (Driver::Redis, Setting::Unset)
                if block.named("retry_after").is_some() && config.packages.has("laravel/horizon") =>
            {
                RetryAfter::Never
            }
            (Driver::Redis | Driver::Database | Driver::Beanstalkd, Setting::Unset) => RetryAfter::After(Sourced::new(
                Seconds(60),
                block.named("retry_after").map_or(entry.key_span, |null| null.span),
            )),
            (Driver::Redis | Driver::Database | Driver::Beanstalkd, Setting::Known(seconds)) => {
                RetryAfter::After(seconds)
            }
            _ => RetryAfter::Unknown,
        };
        let mut storage = block.setting("connection", Value::name);
        if driver == Driver::Redis {
            storage = storage.or_builtin("default".into());
        }
        Connection {
            name: name.clone(),
            driver,
            at: entry.key_span,
            block: entry.value.origin.literal.filter(|_| block.named("retry_after").is_none()),
            default_queue: block.setting("queue", Value::name).or_builtin("default".into()),
            queue_list: block.named("queue").filter(|queue| queue.value.as_array().is_some()).map(|queue| queue.span),
            retry_after,
            lacks_retry_after: written.is_unset(),
            block_for: block.setting("block_for", Value::seconds),
            after_commit: block.setting("after_commit", Value::truth).or_builtin(false),
            timeout_key: block.named("timeout").map(|timeout| timeout.span),
            redis: storage.value().filter(|_| driver == Driver::Redis).and_then(|name| RedisAddress::of(name, config)),
            storage,
            table: block.setting("table", Value::name),
        }
    }
}

impl RedisAddress {
    /// `None` when a cluster or an unknown value hides the address.
    pub fn of(connection: &str, config: &Config) -> Option<RedisAddress> {
        let block = config.get(&format!("database.redis.{connection}"));
        let block = block.as_array()?;
        if block.get("url").truth()? {
            // A database in the URL beats the one beside it.
            let url = block.get("url").name().filter(|url| !url.contains('?'))?;
            let address = url.split_once("://")?.1.rsplit('@').next()?;
            let (server, number) = address.split_once('/').unwrap_or((address, ""));
            let database = if number.is_empty() {
                block.get("database").or_else(|| Value::string("0")).count()
            } else {
                number.parse().ok()
            };
            return Some(RedisAddress { server: server.into(), database: database? });
        }
        let part = |key, default: &str| block.get(key).or_else(|| Value::string(default));
        let server =
            smol_str::format_smolstr!("{}:{}", part("host", "127.0.0.1").name()?, part("port", "6379").name()?);
        Some(RedisAddress { server, database: part("database", "0").count()? })
    }
}

/// `config/queue.php`
#[derive(Clone, Debug)]
pub struct Connections {
    pub default: Setting<Name>,
    by_name: BTreeMap<Name, Arc<Connection>>,
    /// No other connection is defined.
    pub complete: bool,
}

impl Connections {
    pub fn read(config: &Config) -> Connections {
        let listed = config.get("queue.connections");
        let entries =
            || listed.as_array().into_iter().flat_map(Array::iter).map(|(key, entry)| (key.value().text(), entry));
        let mut by_name: BTreeMap<_, _> =
            entries().map(|(name, entry)| (name.clone(), Arc::new(Connection::read(&name, entry, config)))).collect();
        // A failover connection pushes to, and pops from, its first member.
        for (name, block) in entries().filter_map(|(name, entry)| Some((name, entry.value.as_array()?))) {
            let first = block.get("connections").as_array().and_then(|members| members.get("0").name());
            if let Some(member) = first
                .filter(|_| block.get("driver").text() == "failover")
                .and_then(|first| by_name.get(&first).cloned())
            {
                by_name.insert(name, member);
            }
        }
        let null = Array::list([Value::NULL; 0]).into();
        by_name.entry("null".into()).or_insert_with(|| {
            Arc::new(Connection {
                driver: Driver::Null,
                ..Connection::read(&"null".into(), &Entry::new(null, Span::BUILTIN), config)
            })
        });
        let default = config.setting("queue.default", name_or_null);
        Connections { default, by_name, complete: listed.as_array().is_some_and(|listed| !listed.open) }
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Connection>> {
        self.by_name.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Connection>> {
        self.by_name.values()
    }

    pub fn forget_retry_after(&mut self) {
        self.by_name.values_mut().for_each(|connection| Arc::make_mut(connection).retry_after = RetryAfter::Unknown);
    }

    /// SQS keeps its visibility timeout outside the repository.
    pub fn set_visibility(&mut self, seconds: impl Fn(&str) -> Option<Sourced<Seconds>>) {
        for connection in
            self.by_name.values_mut().filter(|connection| matches!(connection.driver, Driver::Sqs | Driver::Custom))
        {
            if let Some(seconds) = seconds(&connection.name) {
                let connection = Arc::make_mut(connection);
                (connection.retry_after, connection.lacks_retry_after) = (RetryAfter::After(seconds), false);
            }
        }
    }
}
