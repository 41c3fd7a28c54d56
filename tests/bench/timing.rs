//! Interleaved timing, and the lines that report it.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

/// One run of a process, from before its start until it has exited.
pub struct Run {
    pub ms: f64,
    pub status: Option<i32>,
    pub output: String,
}

pub fn run(command: &mut Command, input: &str) -> Run {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let started = Instant::now();
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    // `true` may be gone before it is written to.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let ms = started.elapsed().as_secs_f64() * 1000.0;
    Run {
        ms,
        status: output.status.code(),
        output: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    }
}

impl Run {
    /// The time, once the run has succeeded and printed `expected`.
    #[track_caller]
    pub fn saying(self, expected: &str) -> f64 {
        assert!(
            self.status == Some(0) && self.output.contains(expected),
            "expected {expected:?}: {}",
            self.output
        );
        self.ms
    }

    /// The time of a hook that admitted its call.
    #[track_caller]
    pub fn admitting(self) -> f64 {
        assert!(
            !self.output.contains("BLOCKED") && !self.output.contains("tama: cannot"),
            "{}",
            self.output
        );
        self.saying("")
    }
}

/// Runs each contender once per round, so all see the same machine, and answers their medians.
pub fn medians<const N: usize>(
    rounds: usize,
    contenders: [&mut dyn FnMut(usize) -> f64; N],
) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..=rounds {
        // Nobody always runs in the wake of the same rival, and the first round only warms caches.
        for turn in 0..N {
            let index = (if round % 2 == 0 { turn } else { N - turn } + round / 2) % N;
            let ms = contenders[index](round);
            times[index].extend((round > 0).then_some(ms));
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

#[derive(Clone, Copy)]
pub enum Goal {
    AtMost(f64),
    Faster(f64),
    None,
}

pub fn report(work: &str, ms: f64, against: &str, base: f64, goal: Goal) {
    let verdict = |met: bool| if met { "met" } else { "MISSED" };
    let ratio = match goal {
        Goal::AtMost(limit) => format!(
            "{:6.2}x         goal <= {limit}: {}",
            ms / base,
            verdict(ms / base <= limit)
        ),
        Goal::Faster(times) => format!(
            "{:6.1}x faster  goal >= {times}: {}",
            base / ms,
            verdict(base / ms >= times)
        ),
        Goal::None => format!("{:6.2}x", ms / base),
    };
    println!("{work:<52}{ms:9.2} ms  {against:<28}{base:9.2} ms {ratio}");
}

pub fn report_memory(work: &str, megabytes: f64, limit: f64) {
    println!(
        "{work:<52}{megabytes:9.1} MB  goal < {limit}: {}",
        if megabytes < limit { "met" } else { "MISSED" }
    );
}

/// A figure that is no time, in `unit`.
pub fn report_limit(work: &str, figure: f64, unit: &str, limit: f64) {
    let verdict = if figure <= limit { "met" } else { "MISSED" };
    println!("{work:<52}{figure:9.1} {unit}  goal <= {limit}: {verdict}");
}
