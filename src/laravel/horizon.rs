use super::{Config, backoff_list};
use crate::php::eval::{Array, Entry, Value, implode};
use crate::source::path::matches_wildcard;
use crate::source::{Name, Seconds, Setting, Sourced, Span};

/// What `config/horizon.php` starts in one environment.
#[derive(Clone, Debug)]
pub struct Horizon {
    pub supervisors: Vec<Supervisor>,
    /// There may be supervisors that could not be resolved.
    pub incomplete: bool,
    /// The `environments` key, the name that none of its entries matches, and those entries.
    pub unmatched: Option<(Span, Sourced<Name>, Vec<Name>)>,
    /// The `waits` key, or the start of the file.
    pub waits_at: Span,
    /// Thresholds of 0, by `connection:queue`.
    pub disabled_waits: Vec<Sourced<Name>>,
}

#[derive(Clone, Debug)]
pub struct Supervisor {
    pub name: Name,
    /// The key that opens its block: in `defaults` if it is there.
    pub at: Span,
    pub block: Option<Span>,
    pub connection: Setting<Name>,
    /// Comma-separated, possibly with unknown parts.
    pub queues: Setting<Name>,
    pub timeout: Setting<Seconds>,
    pub tries: Setting<u64>,
    pub backoff: Setting<Vec<Seconds>>,
    pub max_jobs: Setting<u64>,
    pub max_time: Setting<u64>,
    pub max_processes: Option<u64>,
    /// Whether it removes processes when the load drops.
    pub scales: bool,
    /// Whether each queue has its own processes.
    pub pool_per_queue: bool,
    /// A `retry_after` entry, which is never read.
    pub retry_after_key: Option<Span>,
    /// The environment's `queue` list, the list in `defaults`, and the tail that it inherits from there.
    pub inherited_queues: Option<(Span, Span, Vec<Name>)>,
}

impl Horizon {
    /// `None` if the app has no Horizon configuration. `environment` is the launcher's `--environment`.
    pub fn read(config: &Config, environment: Option<Sourced<Name>>) -> Option<Horizon> {
        let file = config.source("horizon").filter(|_| !config.packages.lacks("laravel/horizon"))?;
        let waits = config.entry("horizon.waits");
        let thresholds = waits.iter().filter_map(|waits| waits.value.as_array()).flat_map(Array::iter);
        let disabled = thresholds.filter(|(_, entry)| entry.value.count() == Some(0));
        let mut horizon = Horizon {
            supervisors: Vec::new(),
            incomplete: true,
            unmatched: None,
            waits_at: waits.as_ref().and_then(|waits| waits.key_span.written()).unwrap_or(Span::start_of(file)),
            disabled_waits: disabled.map(|(key, entry)| Sourced::new(key.value().text(), entry.span)).collect(),
        };
        let environment = environment.or_else(|| match config.setting("horizon.env", Value::name) {
            Setting::Unset => config.app_env(),
            other => other.known().cloned(),
        });
        if let (Some(environment), Some(listed)) = (environment, config.entry("horizon.environments")) {
            horizon.provision(config, environment, &listed);
        }
        Some(horizon)
    }

    fn provision(&mut self, config: &Config, environment: Sourced<Name>, listed: &Entry) {
        let Some(environments) = listed.value.as_array() else { return };
        let Some((_, plan)) =
            environments.iter().find(|(pattern, _)| matches_wildcard(&pattern.value().text(), &environment.value))
        else {
            self.incomplete = environments.open;
            let names = environments.iter().map(|(key, _)| key.value().text()).collect();
            self.unmatched =
                listed.key_span.written().filter(|_| !environments.open).map(|at| (at, environment, names));
            return;
        };
        let defaults = config.get("horizon.defaults").or_else(|| Array::default().into());
        let (Some(defaults), Some(overrides)) = (defaults.as_array(), plan.value.as_array()) else { return };
        let merged = defaults.replaced_recursively(overrides);
        self.incomplete = merged.open;
        for (key, entry) in merged.iter() {
            let (base, own) = (defaults.entry(key), overrides.entry(key));
            let written = [base, own].into_iter().flatten().find(|entry| entry.key_span.written().is_some());
            let Some(options) = entry.value.as_array() else {
                self.incomplete = true;
                continue;
            };
            let supervisor = Supervisor {
                at: written.map_or(plan.key_span, |entry| entry.key_span),
                block: written.and_then(|entry| entry.value.origin.literal),
                inherited_queues: base.zip(own).and_then(|(base, own)| inherited_queues(base, own)),
                ..Supervisor::read(key.value().text(), options, config)
            };
            self.supervisors.extend((supervisor.max_processes != Some(0)).then_some(supervisor));
        }
    }
}

impl Supervisor {
    fn read(name: Name, options: &Array, config: &Config) -> Supervisor {
        // Horizon camel-cases the keys, and the last spelling wins.
        let count = |spellings: &[&str]| {
            let is_spelled = |key: &Name| {
                spellings.iter().any(|spelling| key.replace(['-', '_'], "").eq_ignore_ascii_case(spelling))
            };
            let key = options.iter().rev().map(|(key, _)| key.value().text()).find(is_spelled);
            options.setting(key.as_deref().unwrap_or(spellings[0]), Value::count)
        };
        let queues = |value: &Value| match value.as_array() {
            Some(list) if list.is_exact() => {
                let names =
                    list.values().map(|queue| queue.name().map_or_else(|| queue.clone(), |name| Value::string(&name)));
                Some(implode(",", &Array::list(names).into()).text())
            }
            Some(list) => {
                let names: Vec<Name> = list
                    .values()
                    .chain(list.open.then_some(&Value::UNKNOWN))
                    .map(|queue| queue.name().unwrap_or_else(|| queue.text()))
                    .collect();
                Some(names.join(",").into())
            }
            None => (!value.is_null()).then(|| value.name().unwrap_or_else(|| value.text())),
        };
        let balance = options.get("balance");
        let all_modes_scale =
            config.packages.version("laravel/horizon").is_none_or(|horizon| (horizon.major, horizon.minor) >= (5, 26));
        let scaling_mode = match balance.text().as_str() {
            "auto" => true,
            "simple" => false,
            _ => !balance.is_unknown() && all_modes_scale,
        };
        let max_processes = count(&["maxProcesses", "processes"]).or_builtin(1).value().copied();
        let min_processes = count(&["minProcesses"]).or_builtin(1).value().copied();
        Supervisor {
            name,
            at: Span::BUILTIN,
            block: None,
            connection: options.setting("connection", Value::name),
            queues: options.setting("queue", queues),
            timeout: options.setting("timeout", Value::seconds).or_builtin(Seconds(60)),
            tries: count(&["tries", "maxTries"]).or_builtin(0),
            backoff: options.setting("backoff", backoff_list).or(options.setting("delay", backoff_list)),
            max_jobs: count(&["maxJobs"]),
            max_time: count(&["maxTime"]),
            max_processes,
            scales: scaling_mode && max_processes.zip(min_processes).is_some_and(|(max, min)| max > min),
            pool_per_queue: matches!(balance.text().as_str(), "auto" | "simple"),
            retry_after_key: options.named("retry_after").or(options.named("retryAfter")).map(|entry| entry.span),
            inherited_queues: None,
        }
    }
}

fn inherited_queues(base: &Entry, own: &Entry) -> Option<(Span, Span, Vec<Name>)> {
    let (base, own) = (base.value.as_array()?.named("queue")?, own.value.as_array()?.named("queue")?);
    let (longer, shorter) =
        (base.value.as_array().filter(|list| list.is_exact())?, own.value.as_array().filter(|list| list.is_exact())?);
    let mut tail: Vec<Name> = longer.values().skip(shorter.len()).filter_map(Value::name).collect();
    tail.retain(|queue| shorter.values().all(|own| own.name().as_ref() != Some(queue)));
    (!tail.is_empty() && !shorter.is_empty()).then_some((own.span, base.span, tail))
}
