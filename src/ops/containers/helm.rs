use super::image::Images;
use super::kubernetes;
use crate::ops::Deployment;
use crate::ops::format::go_template::Templates;
use crate::ops::roles::{PRODUCTION_WORDS, Role};
use crate::source::{FileId, path};

/// One deployment for each chart, rendered with its default values and then its production ones.
pub fn deployments(images: &Images) -> Vec<Deployment> {
    let repo = images.repo;
    let charts =
        repo.unclaimed(&[Role::Yaml]).into_iter().filter(|file| path::file_name(repo.path(*file)) == "Chart.yaml");
    let chart = |folder: &str| {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let inside: Vec<(FileId, &str)> =
            repo.sources.starting_with(&prefix).map(|(file, _)| (file, &repo.path(file)[prefix.len()..])).collect();
        let overrides = inside.iter().filter(|(_, name)| {
            name.contains("values") && !name.starts_with("templates/") && path::has_word(name, PRODUCTION_WORDS)
        });
        let mut values = crate::ops::format::Node::Map(Vec::new());
        for (file, _) in inside.iter().filter(|(_, name)| *name == "values.yaml").chain(overrides) {
            repo.claim(*file);
            values.overlay(&repo.yaml(*file), &[]);
        }
        let mut templates = Templates::new(values);
        let mut documents = Vec::new();
        // Helpers start with `_`, and must be read before what includes them.
        let mut files: Vec<_> =
            inside.iter().filter(|(_, name)| name.starts_with("templates/") && !name.ends_with(".txt")).collect();
        files.sort_by_key(|(_, name)| !path::file_name(name).starts_with('_'));
        for (file, name) in files {
            repo.claim(*file);
            let (is_helper, text) = (path::file_name(name).starts_with('_'), repo.text(*file));
            if is_helper || ["containers:", "ConfigMap", "Secret"].iter().any(|word| text.contains(word)) {
                let rendered = templates.render(&text);
                documents.extend(if is_helper { Vec::new() } else { repo.documents(&rendered) });
            }
        }
        kubernetes::of_manifests(images, &format!("{prefix}Chart.yaml"), &documents)
    };
    charts.filter_map(|file| chart(repo.folder(file))).collect()
}
