//! Queues on the left, workers on the right, and a line for who reads what.

use super::escape;
use crate::report::map::{Deployment, Status};

const ROW: usize = 50;
const BOX_HEIGHT: usize = 42;
const QUEUE_WIDTH: usize = 300;
const WORKERS_AT: usize = 520;
const WIDTH: usize = 900;

/// Deployments that look alike share a picture.
pub fn figures(deployments: &[Deployment]) -> String {
    let mut pictures: indexmap::IndexMap<String, Vec<String>> = indexmap::IndexMap::new();
    deployments.iter().for_each(|deployment| pictures.entry(picture(deployment)).or_default().push(deployment.title()));
    let figure = |(picture, titles): (String, Vec<String>)| {
        format!("<figure><figcaption>In <b>{}</b></figcaption>{picture}</figure>\n", escape(&titles.join("; ")))
    };
    pictures.into_iter().map(figure).collect()
}

fn picture(deployment: &Deployment) -> String {
    let height = ROW * deployment.queues.len().max(deployment.workers.len()).max(1);
    let top = |index: usize, of: usize| (2 * index + 1) * height / (2 * of) - BOX_HEIGHT / 2;
    let (queues, workers) = (deployment.queues.len(), deployment.workers.len());
    let mut shapes = String::new();
    for (index, queue) in deployment.queues.iter().enumerate() {
        let from = top(index, queues) + BOX_HEIGHT / 2;
        for to in queue.workers.iter().map(|worker| top(*worker, workers) + BOX_HEIGHT / 2) {
            let middle = (QUEUE_WIDTH + WORKERS_AT) / 2;
            shapes += &format!("<path d=\"M{QUEUE_WIDTH} {from}C{middle} {from} {middle} {to} {WORKERS_AT} {to}\"/>");
        }
        let (class, remark) = match queue.status {
            Status::Read => ("", ""),
            Status::Unread => ("unread", " · nobody reads it"),
            Status::Idle => ("idle", ""),
            Status::Inline => ("idle", " · run inline"),
            Status::Unknown => ("idle", " · worker not known"),
        };
        shapes += &node(
            class,
            0,
            top(index, queues),
            QUEUE_WIDTH,
            &format!("{}:{}", queue.connection, queue.name),
            &(queue.load() + remark),
        );
    }
    for (index, worker) in deployment.workers.iter().enumerate() {
        let limits = format!("timeout {} · tries {} · processes {}", worker.timeout, worker.tries, worker.processes);
        shapes += &node(
            "worker",
            WORKERS_AT,
            top(index, workers),
            WIDTH - WORKERS_AT,
            &format!("{} ({})", worker.name, crate::source::path::file_name(&worker.place.file)),
            &limits,
        );
    }
    format!(
        "<svg viewBox=\"-1 0 {} {height}\" role=\"img\" aria-label=\"Queues and the workers that read them\">{shapes}</svg>",
        WIDTH + 2
    )
}

fn node(class: &str, x: usize, y: usize, width: usize, name: &str, detail: &str) -> String {
    let fits = (width - 24) / 8;
    let shown = if name.chars().count() > fits {
        name.chars().take(fits - 1).chain(['…']).collect()
    } else {
        name.to_string()
    };
    format!(
        "<g class=\"{class}\" transform=\"translate({x} {y})\"><title>{}</title><rect width=\"{width}\" height=\"{BOX_HEIGHT}\" rx=\"6\"/><text x=\"12\" y=\"18\">{}</text><text class=\"detail\" x=\"12\" y=\"34\">{}</text></g>\n",
        escape(name),
        escape(&shown),
        escape(detail)
    )
}
