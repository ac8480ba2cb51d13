use super::Kind;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

const NEWEST_MINOR: u32 = u32::MAX;
const NEVER: (u32, u32) = (u32::MAX, 0);

/// Behaviour that came with some release.
#[derive(Clone, Copy, Debug)]
pub enum Feature {
    OneTryByDefault,
    /// `$retryAfter`, which `backoff` replaced.
    RetryAfterProperty,
    /// The names `backoff` and `retryUntil`, and `--max-jobs` and `--max-time`.
    Backoff,
    AfterCommit,
    MergedConfig,
    Reload,
    /// A channel that `viaQueues` or `viaConnections` omits takes the notification's own destination.
    ChannelFallback,
    Attributes,
    MethodBeatsProperty,
    RuntimeValueBeatsAttribute,
    SubclassPropertyBeatsAttribute,
    TraitAttributes,
    DestinationAttributes(Kind),
    TriesMethod(Kind),
    BackoffProperty(Kind),
    BackoffMethod(Kind),
    RetryUntil(Kind),
    MaxExceptions(Kind),
    FailOnTimeout(Kind),
    Middleware(Kind),
    ViaQueue(Kind),
    ViaConnection(Kind),
    Unique(Kind),
}

impl Feature {
    fn since(self) -> (u32, u32) {
        use Kind::*;
        let by_kind = |kind, [job, listener, mailable, notification, broadcast]: [(u32, u32); 5]| match kind {
            Job | Action => job,
            Listener => listener,
            Mailable => mailable,
            Notification => notification,
            Broadcast => broadcast,
        };
        const ALWAYS: (u32, u32) = (0, 0);
        match self {
            Feature::RetryAfterProperty => (5, 8),
            Feature::OneTryByDefault => (6, 0),
            Feature::Backoff => (8, 0),
            Feature::AfterCommit => (8, 19),
            Feature::MergedConfig => (11, 0),
            Feature::ChannelFallback => (12, 37),
            Feature::Reload => (12, 41),
            Feature::Attributes | Feature::MethodBeatsProperty => (13, 0),
            Feature::RuntimeValueBeatsAttribute => (13, 4),
            Feature::SubclassPropertyBeatsAttribute => (13, 14),
            Feature::TraitAttributes => (13, 16),
            Feature::DestinationAttributes(kind) => by_kind(kind, [(13, 0), (13, 0), (13, 13), (13, 0), (13, 0)]),
            Feature::TriesMethod(kind) => by_kind(kind, [(10, 39), (12, 29), NEVER, NEVER, NEVER]),
            Feature::BackoffProperty(kind) => by_kind(kind, [(5, 8), (5, 8), (5, 8), (5, 8), (9, 18)]),
            Feature::BackoffMethod(kind) => by_kind(kind, [(5, 8), (5, 8), (5, 8), (5, 8), NEVER]),
            Feature::RetryUntil(kind) => by_kind(kind, [ALWAYS, ALWAYS, (9, 4), (5, 8), NEVER]),
            Feature::MaxExceptions(kind) => by_kind(kind, [(7, 0), (8, 36), (9, 40), (9, 38), (10, 8)]),
            Feature::FailOnTimeout(kind) => by_kind(kind, [(8, 43), (10, 47), NEVER, (13, 25), NEVER]),
            Feature::Middleware(kind) => by_kind(kind, [(6, 0), (8, 52), (8, 45), (6, 0), (11, 42)]),
            Feature::ViaQueue(kind) => by_kind(kind, [NEVER, (7, 15), NEVER, (7, 11), NEVER]),
            Feature::ViaConnection(kind) => by_kind(kind, [NEVER, (8, 51), NEVER, (9, 44), NEVER]),
            Feature::Unique(kind) => by_kind(kind, [(8, 14), (12, 50), NEVER, NEVER, (9, 25)]),
        }
    }
}

impl Version {
    pub const NEWEST: Version = Version { major: 13, minor: NEWEST_MINOR };

    pub fn has(self, feature: Feature) -> bool {
        (self.major, self.minor) >= feature.since()
    }

    /// A version from `composer.lock`, such as `v11.4.0` or `12.x-dev`.
    pub fn locked(text: &str) -> Option<Version> {
        let mut numbers = text.trim_start_matches('v').split(['.', '-', '@']).map(|part| part.parse().ok());
        Some(Version { major: numbers.next()??, minor: numbers.next().flatten().unwrap_or(NEWEST_MINOR) })
    }

    /// The newest version that a Composer constraint allows.
    pub fn newest_allowed(constraint: &str) -> Option<Version> {
        let newest = |range: &str| {
            let range = range.trim();
            let bound = |text: &str| {
                Version::locked(text.trim_start_matches(['^', '~', '=', '>', '<', ' ']).split([' ', ',']).next()?)
            };
            if let Some((_, upper)) = range.split_once('<') {
                let limit = bound(upper)?;
                return Some(match limit.minor {
                    _ if upper.starts_with('=') => limit,
                    0 | NEWEST_MINOR => Version { major: limit.major.saturating_sub(1), minor: NEWEST_MINOR },
                    minor => Version { minor: minor - 1, ..limit },
                });
            }
            let version = bound(range.rsplit(" - ").next()?)?;
            Some(match range.as_bytes()[0] {
                b'>' => Version::NEWEST,
                b'^' => Version { minor: NEWEST_MINOR, ..version },
                b'~' if range.matches('.').count() < 2 => Version { minor: NEWEST_MINOR, ..version },
                _ => version,
            })
        };
        constraint.split('|').filter_map(newest).max()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.minor {
            NEWEST_MINOR => write!(f, "{}", self.major),
            minor => write!(f, "{}.{minor}", self.major),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constraint_gives_the_newest_version_it_allows() {
        let cases = [
            ("^10.10", "10"),
            ("^v10.43", "10"),
            ("^9.0 || ^11.0", "11"),
            ("5.5.*", "5.5"),
            ("~5.7.0", "5.7"),
            ("~8.0", "8"),
            ("v12.3.1", "12.3"),
            (">=9.0 <11.0", "10"),
            (">=10", "13"),
            ("12.*", "12"),
        ];
        for (constraint, version) in cases {
            assert_eq!(Version::newest_allowed(constraint).unwrap().to_string(), version, "{constraint}");
        }
        assert_eq!(Version::newest_allowed("dev-master"), None);
    }
}
