use super::{Deployment, Map, Queue, Status, WorkerRow};
use crate::report::value::Shown;
use crate::report::{printable, table};
use textwrap::indent;

impl Map {
    pub fn text(&self) -> String {
        let mut text: String = self.deployments.iter().map(deployment).collect();
        let mut section = |title: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                text += &format!(
                    "{title}\n{}\n",
                    lines.iter().map(|line| format!("  {}\n", printable(line))).collect::<String>()
                );
            }
        };
        section(
            "Deploys",
            self.deploys.iter().map(|deploy| format!("{}: {}", deploy.name, deploy.steps.join(" → "))).collect(),
        );
        section(
            "Set aside as not production",
            self.set_aside.iter().map(|aside| format!("{}: {}", aside.file, aside.reason)).collect(),
        );
        section("Assumed", self.assumptions.iter().cloned().collect());
        text + "Times are seconds; ? is unknown.\n"
    }
}

fn deployment(deployment: &Deployment) -> String {
    let connections = deployment
        .connections
        .iter()
        .map(|own| [own.name.to_string(), own.driver.clone(), own.retry_after.to_string()]);
    let queues = deployment
        .queues
        .iter()
        .map(|queue| [format!("{}:{}", queue.connection, queue.name), queue.load(), readers(queue)]);
    let workers = deployment.workers.iter().enumerate().map(worker);
    let tables = [
        table(["CONNECTION", "DRIVER", "RETRY_AFTER"], connections),
        table(["QUEUE", "JOBS", "READ BY"], queues),
        table(["WORKER", "READS", "TIMEOUT", "TRIES", "PROCESSES", "RUN BY", "RESTARTS", "GRACE", "AT"], workers),
    ];
    let filled: Vec<String> = tables.into_iter().filter(|table| table.lines().count() > 1).collect();
    format!(
        "Deployment {}\n  default connection {}, cache {}\n\n{}\n",
        printable(&deployment.title()),
        deployment.default_connection,
        deployment.cache,
        indent(&filled.join("\n"), "  ")
    )
}

fn readers(queue: &Queue) -> String {
    match queue.status {
        Status::Unread => "NOBODY".to_string(),
        Status::Inline => "runs inline".to_string(),
        Status::Unknown => "?".to_string(),
        Status::Read | Status::Idle => {
            queue.workers.iter().map(|index| format!("#{}", index + 1)).collect::<Vec<_>>().join(" ")
        }
    }
}

fn worker((index, worker): (usize, &WorkerRow)) -> [String; 9] {
    [
        format!("#{} {}", index + 1, worker.name),
        format!("{}:{}", worker.connection, worker.queues.iter().map(Shown::to_string).collect::<Vec<_>>().join(",")),
        worker.timeout.to_string(),
        worker.tries.to_string(),
        worker.processes.to_string(),
        if worker.managers.is_empty() { "?".to_string() } else { worker.managers.join(" > ") },
        worker.restarts.map_or("?", |restarts| if restarts { "yes" } else { "NO" }).to_string(),
        worker.stop_grace.to_string(),
        format!("{}:{}", worker.place.file, worker.place.line),
    ]
}
