use super::*;
use crate::model::WriteEvidence::{DirectWrite, Fixer, KnownTool, Named, Rustfmt};
use crate::model::{Evidence, FileScope, ProcessId, ShellWatch};

/// The file that changes in every case.
const FILE: &str = "src/lib.rs";

fn shell(session: &str, path: &str, strength: WriteEvidence) -> OpenCall {
    let mut evidence = Evidence::default();
    evidence.add(RepoPath::new(path), strength);
    OpenCall {
        session: SessionId::new(session),
        host: ProcessId::default(),
        key: "call".to_owned(),
        id: None,
        subagent: None,
        transcript: None,
        opened: Timestamp::UNIX_EPOCH,
        wrote_before: None,
        phase: CallPhase::Running,
        evidence,
        hint: Default::default(),
        shell: Some(ShellWatch::default()),
    }
}

fn edit_tool(session: &str, path: &str) -> OpenCall {
    OpenCall {
        shell: None,
        ..shell(session, path, DirectWrite)
    }
}

fn in_folder(session: &str, folder: &str, pattern: &str, strength: WriteEvidence) -> OpenCall {
    let scope = FileScope {
        under: RepoPath::new(folder),
        names: vec![pattern.to_owned()],
        evidence: strength,
    };
    OpenCall {
        evidence: Evidence {
            scopes: vec![scope],
            ..Evidence::default()
        },
        ..shell(session, "", strength)
    }
}

/// `call`, which also has this effect.
fn with(effect: ShellEffect, mut call: OpenCall) -> OpenCall {
    call.shell.get_or_insert_default().effects.insert(effect);
    call
}

fn program(session: &str) -> OpenCall {
    with(
        ShellEffect::RunsUnknownProgram,
        shell(session, "other", Named),
    )
}

#[derive(Default)]
struct Case {
    calls: Vec<OpenCall>,
    is_new_file: bool,
    changed_at: Option<Timestamp>,
    role: FileRole,
    undoes: Option<SessionId>,
    holder: Option<SessionId>,
    ending: Option<usize>,
}

fn during<const N: usize>(calls: [OpenCall; N]) -> Case {
    Case {
        calls: calls.into(),
        ..Case::default()
    }
}

impl Case {
    fn new_file(self) -> Self {
        Self {
            is_new_file: true,
            ..self
        }
    }

    fn changed_earlier(self) -> Self {
        Self {
            changed_at: Some(Timestamp::MIN),
            ..self
        }
    }

    fn role(self, role: FileRole) -> Self {
        Self { role, ..self }
    }

    fn undoing(self, session: &str) -> Self {
        Self {
            undoes: Some(SessionId::new(session)),
            ..self
        }
    }

    fn held_by(self, session: &str) -> Self {
        Self {
            holder: Some(SessionId::new(session)),
            ..self
        }
    }

    fn ending(self, index: usize) -> Self {
        Self {
            ending: Some(index),
            ..self
        }
    }

    fn decide(&self) -> Attribution {
        author_of(ChangeFacts {
            path: &RepoPath::new(FILE),
            is_new_file: self.is_new_file,
            existed: !self.is_new_file,
            unconfirmed_for: &[],
            changed_at: self.changed_at,
            role: self.role,
            undoes: self.undoes.as_ref(),
            lease_holder: self.holder.as_ref(),
            open_calls: &self.calls,
            ending_call: self.ending.map(|index| &self.calls[index]),
        })
    }

    /// `expected` is the author, then `NAME?` for each suspect. It is empty for an unowned change.
    #[track_caller]
    fn gives(&self, expected: &str) {
        let Attribution {
            author, suspects, ..
        } = self.decide();
        let mut words = Vec::from_iter(author.session().map(ToString::to_string));
        words.extend(suspects.iter().map(|call| format!("{}?", call.session)));
        assert_eq!(words.join(" "), expected);
    }
}

#[test]
fn a_change_is_unowned_unless_a_call_has_evidence_for_its_file() {
    during([]).gives("");
    during([edit_tool("a", FILE)]).gives("a");
    during([edit_tool("a", "src/main.rs")]).gives("");
    during([shell("a", "src", DirectWrite)]).gives("a");
    during([shell("a", "src", Named)]).gives("");
    during([in_folder("a", "src", "*.rs", Fixer)]).gives("a");
    during([in_folder("a", "src", "*.py", Fixer)]).gives("");
    during([in_folder("a", "s", "*.rs", Fixer)]).gives("");
    during([]).held_by("a").gives("");
}

#[test]
fn a_generator_creates_files_and_a_fixer_does_not() {
    during([in_folder("a", "", "*.rs", Fixer)])
        .new_file()
        .gives("");
    during([in_folder("a", "", "*.rs", KnownTool)])
        .new_file()
        .gives("a");
}

#[test]
fn the_strongest_evidence_wins() {
    during([edit_tool("a", FILE), shell("b", FILE, Named)])
        .ending(1)
        .gives("a");
    during([shell("a", FILE, Named), program("b")])
        .role(FileRole::Generated)
        .gives("a");
    during([shell("a", FILE, Fixer), program("b")]).gives("a");
    during([shell("a", FILE, Fixer), program("b")])
        .role(FileRole::Generated)
        .gives("b");
}

#[test]
fn only_direct_writes_and_formatters_have_their_ties_broken() {
    for evidence in [DirectWrite, Fixer] {
        let tie = || during([shell("a", FILE, evidence), shell("b", FILE, evidence)]);
        tie().gives("b");
        tie().ending(0).gives("a");
        tie().ending(1).held_by("a").gives("a");
    }
    for evidence in [Named, KnownTool] {
        during([shell("a", FILE, evidence), shell("b", FILE, evidence)])
            .ending(0)
            .gives("a? b?");
        during([shell("a", FILE, evidence), shell("a", FILE, evidence)]).gives("a");
    }
}

#[test]
fn evidence_counts_in_a_held_file_unless_it_is_a_formatters() {
    during([in_folder("b", "", "*.rs", KnownTool)])
        .held_by("a")
        .gives("b");
    during([program("b")])
        .role(FileRole::Generated)
        .held_by("a")
        .gives("b");
    during([in_folder("b", "", "*.rs", Fixer)])
        .held_by("a")
        .gives("");
    let formats_and_tests = with(ShellEffect::RunsUnknownProgram, shell("b", FILE, Rustfmt));
    during([formats_and_tests]).held_by("a").gives("");
}

#[test]
fn an_unknown_program_needs_a_second_sign_that_no_other_session_has() {
    use FileRole::{ExpectedResults, Generated};
    let updates = |session| with(ShellEffect::UpdatesSnapshots, program(session));
    during([program("a")]).gives("a?");
    during([program("a")]).new_file().ending(0).gives("a?");
    during([program("a")])
        .changed_earlier()
        .role(Generated)
        .gives("");
    during([program("a")]).role(Generated).gives("a");
    during([]).role(Generated).gives("");
    during([program("a"), program("b")]).gives("a? b?");
    during([program("a"), program("b")])
        .role(Generated)
        .ending(0)
        .gives("a? b?");
    during([program("a")]).role(ExpectedResults).gives("a?");
    during([updates("a")]).gives("a?");
    during([updates("a"), program("b")])
        .role(ExpectedResults)
        .gives("a");
}

#[test]
fn an_undo_is_the_sessions_own_if_its_program_ran_alone_in_the_foreground() {
    let server = OpenCall {
        phase: CallPhase::Detached,
        ..program("a")
    };
    during([program("a")]).undoing("a").gives("a");
    during([program("b")]).undoing("a").gives("b?");
    during([program("a"), program("b")])
        .undoing("a")
        .gives("a? b?");
    during([server])
        .undoing("a")
        .role(FileRole::Generated)
        .gives("a?");
    during([]).undoing("a").gives("");
}

#[test]
fn what_is_presumed_to_be_formatting_keeps_its_suspects() {
    during([shell("a", FILE, Rustfmt), program("b")]).gives("a b?");
}

#[test]
fn only_an_edit_tool_is_known_not_to_be_a_formatter() {
    let table = [
        (during([edit_tool("a", FILE)]), StepKind::Edit),
        (during([shell("a", FILE, DirectWrite)]), StepKind::Unchecked),
        (
            during([shell("a", FILE, Rustfmt)]),
            StepKind::PresumedFormatting,
        ),
        (during([]), StepKind::Unchecked),
    ];
    for (case, expected) in table {
        assert_eq!(case.decide().kind, expected, "{:?}", case.calls);
    }
}
