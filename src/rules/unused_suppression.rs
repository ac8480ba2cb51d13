use super::{Finding, Rule};
use crate::source::Span;

/// It judges the other rules' findings, so it runs where ignore comments are applied.
pub static RULE: Rule = rule!("unused-suppression", Warning, |_, _, _| {});

/// `name` is what the comment at `at` gives as a rule; it may be empty.
pub fn finding(at: Span, name: &str) -> Finding {
    let (message, help) = match Rule::named(name) {
        Ok(_) => (
            format!("this comment ignores {name}, which reports nothing here"),
            "Remove it, or move it onto or directly above the finding's line.".to_string(),
        ),
        Err(_) if name.is_empty() => (
            "this ignore comment names no rule".to_string(),
            "Write it as queuelint-ignore: RULE -- reason.".to_string(),
        ),
        Err(nearest) => {
            (format!("this comment ignores {name}, which is not a rule"), format!("The nearest is {}.", nearest.id))
        }
    };
    RULE.at(at, "has no effect").says(message, help).about(name)
}
