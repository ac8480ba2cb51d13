//! Which env files speak for production.

use super::repo::Repo;
use super::roles::{is_template, names_development};
use crate::source::{Environment, FileId, Layer, Rank, Text, UNSET, Variable, path};

const PRODUCTION: &[&str] = &[
    ".env.production",
    ".env.prod",
    ".env.production.example",
    ".env.prod.example",
    ".env.example.production",
    ".env.production.dist",
    ".env-production",
    "production.env",
    "prod.env",
];
const EXAMPLES: &[&str] = &[".env.example", ".env.sample", ".env.dist", ".env.template", "env.example", "example.env"];

fn first_in(repo: &Repo, folder: &str, names: &[&str]) -> Option<FileId> {
    names.iter().find_map(|name| repo.sources.open(&path::join(folder, name)))
}

/// A `.env` is a developer's own unless it says otherwise.
fn is_production(repo: &Repo, file: FileId) -> bool {
    let layer = super::format::dotenv::parse(&Text::of_file(repo.sources.text(file), file), Rank::Production).0;
    layer.get("APP_ENV").is_some_and(|variable| variable.value.eq_ignore_ascii_case("production"))
}

/// What every deployment falls back on.
pub fn base(repo: &Repo) -> Environment {
    let example = first_in(repo, repo.app, EXAMPLES).map(|file| read(repo, file, Rank::Example));
    let on_server = first_in(repo, repo.app, &[".env"]).filter(|file| is_production(repo, *file));
    let production = first_in(repo, repo.app, PRODUCTION)
        .into_iter()
        .chain(on_server)
        .map(|file| read(repo, file, Rank::Production));
    example.into_iter().chain(production).fold(Environment::default(), Environment::with)
}

/// The variables of an env file that a deployment names, or of the template that stands in for it.
pub fn named(repo: &Repo, wanted: &str) -> Option<Layer> {
    let (folder, name) = (path::folder(wanted), path::file_name(wanted));
    let own = repo.sources.open(wanted).filter(|file| name != ".env" || is_production(repo, *file));
    let suffixed = || {
        ["example", "sample", "dist", "template"]
            .iter()
            .find_map(|suffix| repo.sources.open(&format!("{wanted}.{suffix}")))
    };
    let usual = || {
        first_in(
            repo,
            folder,
            &[PRODUCTION, &[".env.docker", ".env.docker.example", "docker.env.example", "docker.env"], EXAMPLES]
                .concat(),
        )
        .filter(|_| name == ".env")
    };
    own.or_else(usual)
        .or_else(suffixed)
        .filter(|_| !names_development(name))
        .map(|file| read(repo, file, Rank::Deployment))
}

pub fn read(repo: &Repo, file: FileId, rank: Rank) -> Layer {
    let mut layer = without_stand_ins(repo, repo.env_file(file, rank));
    layer.retain(|name, _| rank != Rank::Example || name != "APP_ENV");
    layer
}

/// A template's stand-in values, which users change for production, are no evidence about it.
pub fn without_stand_ins(repo: &Repo, mut layer: Layer) -> Layer {
    let is_from_template =
        |variable: &Variable| variable.value.span().written().is_some_and(|span| is_template(repo.path(span.file)));
    layer.retain(|name, variable| name != "APP_ENV" || !(is_from_template(variable) || variable.value.contains(UNSET)));
    let stand_ins = layer
        .values_mut()
        .filter(|variable| matches!(variable.value.as_str(), "sync" | "file" | "array") && is_from_template(variable));
    stand_ins.for_each(|variable| variable.rank = Rank::Example);
    layer
}
