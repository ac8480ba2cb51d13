use super::{Findings, Rule};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("unreadable-file", Warning, check);

fn check(app: &App, _: &Setup, found: &mut Findings) {
    for problem in &app.problems {
        let message = format!("this file may bear on queues, and was not checked: {}", problem.reason);
        found.add(
            RULE.at(problem.at, "reading stopped here")
                .says(message, "Repair the file, or list it under exclude in queuelint.toml."),
        );
    }
}
