//! The benchmark: tama against the floors and its peers, as ratios of medians within one run.
//!
//! Every timed call is checked afterwards for having done its work. `tests/bench/run` starts it.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod aged;
mod bulk;
mod commits;
mod history;
mod hooks;
mod payloads;
mod scoring;
mod stage;
mod timing;
mod verbs;

use std::path::Path;

type Section = fn(&Path);

const SECTIONS: [(&str, Section); 13] = [
    ("hooks", hooks::edits_and_reads),
    ("agents", hooks::every_agent),
    ("shell", hooks::shell_calls),
    ("large", hooks::large_files),
    ("crowd", hooks::crowd),
    ("commits", commits::reviewed_and_scored),
    ("branch", commits::with_a_branch),
    ("fetch", commits::fetch),
    ("aged", aged::hooks),
    ("history", history::long_histories),
    ("bulk", bulk::many_files),
    ("verbs", verbs::at_two_sizes),
    ("scoring", scoring::transcripts),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (tama, wanted) = arguments
        .split_first()
        .expect("the first argument is the tama to time");
    let tama = Path::new(tama).canonicalize().unwrap();
    for name in wanted {
        assert!(
            SECTIONS.iter().any(|(known, _)| known == name),
            "{name} is none of {:?}",
            SECTIONS.map(|(name, _)| name)
        );
    }
    for (name, section) in SECTIONS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n== {name}");
        section(&tama);
    }
}
