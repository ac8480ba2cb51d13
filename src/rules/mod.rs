//! The rules: pure functions of the model. Each has a file here, a line in [`RULES`] and a page in `rules/`.

macro_rules! rule {
    ($id:literal, $level:ident, $check:expr) => {
        Rule {
            id: $id,
            level: $crate::rules::Severity::$level,
            page: include_str!(concat!("../../rules/", $id, ".md")),
            check: $check,
        }
    };
}

mod change;
mod engine;
mod finding;
mod locks;
mod restarts;
mod timing;

mod batch_ignores_cancellation;
mod batched_job_not_batchable;
mod block_for_forever;
mod cache_clear_wipes_queue;
mod cache_not_shared;
mod call_outlasts_timeout;
mod deploy_missing_restart;
mod deploy_restart_too_early;
mod dispatch_before_commit;
mod horizon_environment_missing;
mod horizon_queue_list_merged;
mod horizon_timeout_below_job;
mod ignored_setting;
mod invalid_connection;
mod missing_failed_handler;
mod model_not_serialized;
mod overlap_lock_expires_early;
mod overlap_lock_never_expires;
mod queue_wait_unmonitored;
mod queue_without_worker;
mod read_write_without_lock;
mod release_without_attempts;
mod retry_window_too_long;
mod shutdown_kills_jobs;
mod single_attempt;
mod slow_job_shares_queue;
mod sqs_limit;
mod sync_in_production;
mod timeout_exceeds_retry_after;
mod timeout_margin;
mod timeout_not_enforced;
mod tries_without_backoff;
mod unbounded_retries;
mod unique_bypassed;
mod unique_lock_never_expires;
mod unique_without_id;
pub mod unreadable_file;
pub mod unused_suppression;
mod worker_not_recycled;
mod worker_not_restarted;

pub use change::{Change, Literal, Site};
pub use engine::check;
pub use finding::{Finding, Label, Severity};

use crate::model::{App, Setup};
use engine::Findings;

/// Within a severity, reports follow this order, so the faults that cost most come first.
pub static RULES: &[&Rule] = &[
    &timeout_exceeds_retry_after::RULE,
    &queue_without_worker::RULE,
    &invalid_connection::RULE,
    &horizon_environment_missing::RULE,
    &overlap_lock_never_expires::RULE,
    &release_without_attempts::RULE,
    &cache_clear_wipes_queue::RULE,
    &worker_not_restarted::RULE,
    &deploy_missing_restart::RULE,
    &deploy_restart_too_early::RULE,
    &cache_not_shared::RULE,
    &batched_job_not_batchable::RULE,
    &sqs_limit::RULE,
    &unreadable_file::RULE,
    &unique_without_id::RULE,
    &horizon_timeout_below_job::RULE,
    &timeout_not_enforced::RULE,
    &shutdown_kills_jobs::RULE,
    &unbounded_retries::RULE,
    &dispatch_before_commit::RULE,
    &overlap_lock_expires_early::RULE,
    &ignored_setting::RULE,
    &unique_bypassed::RULE,
    &horizon_queue_list_merged::RULE,
    &block_for_forever::RULE,
    &timeout_margin::RULE,
    &call_outlasts_timeout::RULE,
    &tries_without_backoff::RULE,
    &unused_suppression::RULE,
    &sync_in_production::RULE,
    &slow_job_shares_queue::RULE,
    &read_write_without_lock::RULE,
    &queue_wait_unmonitored::RULE,
    &worker_not_recycled::RULE,
    &retry_window_too_long::RULE,
    &unique_lock_never_expires::RULE,
    &batch_ignores_cancellation::RULE,
    &model_not_serialized::RULE,
    &single_attempt::RULE,
    &missing_failed_handler::RULE,
];

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub level: Severity,
    /// Markdown: a title, a one-line summary, and then sections.
    pub page: &'static str,
    check: fn(&App, &Setup, &mut Findings),
}

impl Rule {
    /// The rule with this id, or else the nearest one.
    pub fn named(id: &str) -> Result<&'static Rule, &'static Rule> {
        let exact = RULES.iter().copied().find(|rule| rule.id.eq_ignore_ascii_case(id));
        exact.ok_or_else(|| {
            RULES
                .iter()
                .copied()
                .min_by_key(|rule| (!rule.id.contains(id), strsim::levenshtein(rule.id, id)))
                .unwrap_or(RULES[0])
        })
    }

    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or_default()
    }

    /// Its place in [`RULES`].
    pub fn rank(&self) -> usize {
        RULES.iter().position(|rule| std::ptr::eq(*rule, self)).unwrap_or(RULES.len())
    }
}
