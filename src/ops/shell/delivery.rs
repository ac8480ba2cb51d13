//! Commands that bring new code to a host, or make it the live release.

use super::Shell;
use super::programs::{has, operands};
use crate::ops::Action;
use crate::source::Text;
use crate::source::path::{file_name, folder, has_word};

/// The options of `rsync` and `scp` that take the next word.
const COPY_OPTIONS: &[&str] =
    &["-e", "--rsh", "--exclude", "--exclude-from", "--include", "--filter", "--chown", "--chmod", "--rsync-path"];

/// Whether a folder is for something other than the app's code.
pub fn holds_data(target: &str) -> bool {
    let words = ["backup", "backups", "storage", "public", "build", "etc", "tmp", "uploads", "bin"];
    has_word(&target.replace("public_html", ""), &words)
}

fn is_served(target: &str) -> bool {
    ["/var/www", "/srv", "/home/"].iter().any(|root| target.starts_with(root))
}

impl Shell<'_> {
    pub(super) fn git(&mut self, git: &Text, args: &[Text]) {
        let is_subcommand =
            |at: &usize| !args[*at].starts_with('-') && (*at == 0 || !matches!(args[at - 1].as_str(), "-C" | "-c"));
        let Some(position) = (0..args.len()).find(is_subcommand) else { return };
        let (at, rest) = (git.span().through(args[position].span()), &args[position + 1..]);
        let names_revision = operands(rest).next().is_some_and(|target| {
            !matches!(target.as_str(), "." | "HEAD") && !target.ends_with(".lock") && !target.ends_with(".json")
        }) && !has(rest, &["--", "-b"]);
        match args[position].as_str() {
            "clone" => self.step(Action::Clone, at),
            "tag" | "push" => self.step(Action::Package, at),
            "checkout" if self.lookup("GIT_WORK_TREE").is_some() || self.written.contains("--work-tree") => {
                self.step(Action::Fetch, at)
            }
            "pull" => self.step(Action::Fetch, at),
            "reset" | "checkout" | "switch" | "merge" | "rebase" if names_revision => self.step(Action::Fetch, at),
            _ => {}
        }
    }

    pub(super) fn copy(&mut self, program: &Text, args: &[Text]) {
        let is_tree =
            args.iter().any(|arg| arg.starts_with('-') && (arg.contains(['a', 'r']) || arg.starts_with("--delete")));
        let is_path = |at: &usize| !args[*at].starts_with('-') && !COPY_OPTIONS.contains(&args[at - 1].as_str());
        let Some(target) = (1..args.len()).rfind(is_path).filter(|_| is_tree).map(|at| &args[at]) else { return };
        let is_remote = target.contains(':') && !target.contains("://");
        // A local copy of anything less than a whole folder's contents brings over settings or assets.
        let is_whole = |source: &Text| source.ends_with(['/', '.', '*']);
        let is_local = is_served(target) && (!program.ends_with("cp") || operands(args).next().is_some_and(is_whole));
        if (is_remote || is_local) && !holds_data(target) {
            self.scope.on_runner &= !is_remote;
            self.scope.remote |= is_remote;
            self.step(Action::Fetch, program.span());
        }
    }

    pub(super) fn archive(&mut self, program: &Text, args: &[Text]) {
        let extracts = program.ends_with("unzip")
            || has(args, &["--extract"])
            || args.first().is_some_and(|mode| !mode.starts_with("--") && mode.contains('x'));
        let target = args.windows(2).find(|pair| matches!(pair[0].as_str(), "-C" | "-d")).map(|pair| &pair[1]);
        if !extracts {
            self.step(Action::Package, program.span());
        } else if target.map_or(self.scope.remote, |target| is_served(target) && !holds_data(target)) {
            self.step(Action::Fetch, program.span());
        }
    }

    /// Whether the arguments of `ln` or `mv` point the web server at a new release.
    pub(super) fn moves_live_link(&self, args: &[Text]) -> bool {
        let paths: Vec<&str> = operands(args).map(|path| path.trim_end_matches('/')).collect();
        let [.., source, link] = paths[..] else { return false };
        let is_called_current = || self.written.rsplit(' ').next().is_some_and(|last| has_word(last, &["current"]));
        matches!(file_name(link), "current" | "live")
            || (file_name(folder(source)) == "releases"
                && is_served(link)
                && !has_word(link, &["releases", "previous"]))
            || (Text::plain(file_name(link)).known().is_none() && is_called_current())
    }
}
