use super::{Map, Status};
use crate::report::printable;

impl Map {
    pub fn mermaid(&self) -> String {
        let mut chart = String::from("flowchart LR\n");
        for (number, deployment) in self.deployments.iter().enumerate() {
            chart += &format!("  subgraph d{number}[\"{}\"]\n", escaped(&deployment.title()));
            for (index, worker) in deployment.workers.iter().enumerate() {
                let limits =
                    format!("timeout {}, tries {}, processes {}", worker.timeout, worker.tries, worker.processes);
                chart += &format!("    d{number}w{index}[\"{}<br>{}\"]\n", escaped(&worker.name), escaped(&limits));
            }
            for (index, queue) in deployment.queues.iter().enumerate() {
                let (node, name) =
                    (format!("d{number}q{index}"), escaped(&format!("{}:{}", queue.connection, queue.name)));
                let unread = if queue.status == Status::Unread { "<br>nobody reads it\")]:::unread" } else { "\")]" };
                chart += &format!("    {node}[(\"{name}<br>{}{unread}\n", queue.load());
                chart.extend(queue.workers.iter().map(|worker| format!("    {node} --> d{number}w{worker}\n")));
            }
            chart += "  end\n";
        }
        chart + "  classDef unread stroke:#c00,stroke-width:3px\n"
    }
}

/// Mermaid's entity codes keep quotes, markup and Markdown from acting.
fn escaped(text: &str) -> String {
    printable(text)
        .chars()
        .map(|c| if c.is_alphanumeric() || " .,/-?".contains(c) { c.to_string() } else { format!("#{};", c as u32) })
        .collect()
}
