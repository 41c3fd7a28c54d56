//! Operations by name, with JSON bodies: what `tama request` and the desktop page both call.

use std::io::Read;

use camino::Utf8PathBuf;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use crate::env::Env;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::git::Checkout;
use crate::model::Agent;
use crate::ops::{self, restore::RestoreTarget};
use crate::standing;
use crate::standing::score_range;
use crate::text::{listed, printable, without_bom};

/// The longest body, in bytes.
pub const BODY_LIMIT: usize = 1 << 20;

/// Raw, so that its fields keep the order they have under `--json`.
type Document = Box<RawValue>;

pub struct Operation {
    pub name: &'static str,
    fields: &'static [&'static str],
    run: fn(&Env, &Body) -> Result<Document>,
}

pub const OPERATIONS: &[Operation] = &[
    Operation {
        name: "standing/list",
        fields: &[],
        run: |env, _| document(standing::list(env)?),
    },
    Operation {
        name: "standing/show",
        fields: &["session"],
        run: |env, body| document(standing::show(env, &body.text("session")?)?),
    },
    Operation {
        name: "standing/score",
        fields: &["repository", "range", "agents"],
        run: |env, body| {
            let (repository, range, agents) = body.range_to_score()?;
            document(score_range::score_range(
                env,
                &repository,
                &range,
                &agents,
                &|_| {},
            )?)
        },
    },
    Operation {
        name: "standing/records",
        fields: &[],
        run: |env, _| document(ops::standing_records::run(env)?),
    },
    Operation {
        name: "standing/score-details",
        fields: &["repository", "range", "agents"],
        run: |env, body| {
            let (repository, range, agents) = body.range_to_score()?;
            document(score_range::score_range_in_detail(
                env,
                &repository,
                &range,
                &agents,
                &|_| {},
            )?)
        },
    },
    Operation {
        name: "standing/withdraw",
        fields: &["id", "reason"],
        run: |env, body| {
            document(standing::withdraw(
                env,
                &body.text("id")?,
                &body.text("reason")?,
            )?)
        },
    },
    Operation {
        name: "session/leases",
        fields: &["repository"],
        run: |env, body| document(ops::leases::run(env, body.repository()?.as_deref())?),
    },
    Operation {
        name: "session/handover",
        fields: &["path", "from", "to"],
        run: |env, body| {
            let done = ops::handover::one_file(
                env,
                &body.text("path")?,
                &body.text("from")?,
                &body.text("to")?,
            )?;
            document(&done.handovers[0])
        },
    },
    Operation {
        name: "session/handover-all",
        fields: &["repository", "from", "to"],
        run: |env, body| {
            let done = ops::handover::everything(
                &body.in_repository(env)?,
                &body.text("from")?,
                &body.text("to")?,
            )?;
            document(done.handovers)
        },
    },
    Operation {
        name: "session/adopt",
        fields: &["repository", "session", "paths"],
        run: |env, body| {
            document(ops::adopt::run(
                &body.in_repository(env)?,
                body.session()?.as_deref(),
                &body.paths()?,
                None,
                false,
            )?)
        },
    },
    Operation {
        name: "session/commit",
        fields: &["repository", "session", "message", "paths"],
        run: |env, body| {
            let options = ops::commit::CommitOptions {
                message: Some(body.text("message")?.into_bytes()),
                amend: false,
                authorship: Default::default(),
                format: true,
                independent: false,
                paths: body.paths()?,
                session: body.session()?,
            };
            document(ops::commit::run(&body.in_repository(env)?, &options)?)
        },
    },
    Operation {
        name: "session/fmt",
        fields: &["repository", "session", "paths"],
        run: |env, body| {
            document(ops::fmt::run(
                &body.in_repository(env)?,
                body.session()?.as_deref(),
                &body.paths()?,
            )?)
        },
    },
    Operation {
        name: "session/branch",
        fields: &["repository", "session", "name", "base"],
        run: |env, body| {
            document(ops::branch::start::run(
                &body.in_repository(env)?,
                &body.text("name")?,
                body.optional::<String>("base")?.as_deref(),
                body.session()?.as_deref(),
            )?)
        },
    },
    Operation {
        name: "session/discard",
        fields: &["repository", "session", "paths"],
        run: |env, body| {
            document(ops::discard::run(
                &body.in_repository(env)?,
                body.session()?.as_deref(),
                &body.paths()?,
            )?)
        },
    },
    Operation {
        name: "session/restore",
        fields: &["repository", "session", "paths", "loss"],
        run: |env, body| {
            let (session, loss) = (body.session()?, body.optional::<String>("loss")?);
            let target = match &loss {
                Some(id) => RestoreTarget::Loss(id),
                None => RestoreTarget::LostEdits(session.as_deref()),
            };
            document(ops::restore::run(
                &body.in_repository(env)?,
                target,
                &body.paths()?,
            )?)
        },
    },
    Operation {
        name: "checkout/dismiss-loss",
        fields: &["repository", "loss"],
        run: |env, body| {
            document(ops::discard::dismiss_loss(
                &body.in_repository(env)?,
                &body.text("loss")?,
            )?)
        },
    },
    Operation {
        name: "checkout/diff",
        fields: &["repository", "session", "paths"],
        run: |env, body| {
            document(ops::diff::run(
                &body.in_repository(env)?,
                body.session()?.as_deref(),
                &body.paths()?,
            )?)
        },
    },
    Operation {
        name: "checkout/share",
        fields: &["repository", "path", "shared"],
        run: |env, body| {
            let shared = body.optional("shared")?.unwrap_or(true);
            document(ops::share::run(
                &body.in_repository(env)?,
                &body.text("path")?,
                shared,
            )?)
        },
    },
    Operation {
        name: "checkout/status",
        fields: &["repository"],
        run: |env, body| document(ops::status::run(env, body.repository()?.as_deref())?),
    },
    Operation {
        name: "reviews/list",
        fields: &["repository", "limit", "before", "refused"],
        run: |env, body| {
            let limit = body
                .optional("limit")?
                .unwrap_or(ops::reviews::DEFAULT_LIMIT);
            let filter = ops::reviews::ReviewFilter {
                limit,
                before: body.optional("before")?,
                only_refused: body.optional("refused")?.unwrap_or(false),
            };
            document(ops::reviews::list(
                env,
                body.repository()?.as_deref(),
                &filter,
            )?)
        },
    },
];

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "response")]
pub struct Answer {
    pub status: u16,
    json: Document,
}

impl Answer {
    pub fn line(&self) -> String {
        serde_json::to_string(self).expect("a number and JSON are JSON") + "\n"
    }

    fn failure(status: u16, cause: String) -> Self {
        Self {
            status,
            json: to_raw_value(&json!({ "error": cause })).expect("a JSON value is JSON"),
        }
    }
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::Usage | ErrorKind::Refused => 400,
            ErrorKind::Forbidden => 403,
            ErrorKind::Failed => 500,
        };
        Self::failure(status, error.to_string())
    }
}

pub fn answer(env: &Env, name: &str, body: impl Read) -> Answer {
    let Some(operation) = OPERATIONS.iter().find(|operation| operation.name == name) else {
        let known = listed(
            OPERATIONS.iter().map(|operation| operation.name),
            OPERATIONS.len(),
        );
        return Answer::failure(
            404,
            format!(
                "there is no operation {}. The operations are {known}",
                printable(name)
            ),
        );
    };
    let outcome = Body::read(operation, body).and_then(|body| (operation.run)(env, &body));
    outcome.map_or_else(Answer::from, |json| Answer { status: 200, json })
}

pub fn too_long() -> Error {
    Error::usage(format!("the body is longer than {} MiB", BODY_LIMIT >> 20))
}

fn document(value: impl Serialize) -> Result<Document> {
    to_raw_value(&value).cannot("write", "the answer")
}

struct Body(Map<String, Value>);

impl Body {
    fn read(operation: &Operation, source: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        source
            .take(BODY_LIMIT as u64 + 1)
            .read_to_end(&mut bytes)
            .cannot("read", "the body")?;
        if bytes.len() > BODY_LIMIT {
            return Err(too_long());
        }
        let fields: Map<String, Value> = match without_bom(&bytes).trim_ascii() {
            [] => Map::new(),
            text => serde_json::from_slice(text)
                .map_err(|cause| Error::usage(format!("the body is not a JSON object: {cause}")))?,
        };
        // A misspelt optional field would otherwise answer a question that nobody asked.
        if let Some(unknown) = fields
            .keys()
            .find(|name| !operation.fields.contains(&name.as_str()))
        {
            let known = if operation.fields.is_empty() {
                "none".to_owned()
            } else {
                operation.fields.join(", ")
            };
            return Err(Error::usage(format!(
                "{} has no field {unknown:?}; it takes {known}",
                operation.name
            )));
        }
        Ok(Self(fields))
    }

    fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let value = self.0.get(name).cloned().unwrap_or_default();
        serde_json::from_value(value)
            .map_err(|cause| Error::usage(format!("the field {name:?} is wrong: {cause}")))
    }

    fn range_to_score(&self) -> Result<(Utf8PathBuf, String, Vec<Agent>)> {
        let (repository, range) = (
            Utf8PathBuf::from(self.text("repository")?),
            self.text("range")?,
        );
        let agents: Vec<Agent> = self.optional("agents")?.unwrap_or_default();
        Ok((repository, range, agents))
    }

    fn repository(&self) -> Result<Option<Utf8PathBuf>> {
        self.optional("repository")
    }

    /// `env` as it would be at the root of the named repository, from which paths are then read.
    fn in_repository(&self, env: &Env) -> Result<Env> {
        Ok(match self.repository()? {
            Some(folder) => env.with_cwd(Checkout::named(env, &folder)?.root),
            None => env.clone(),
        })
    }

    fn session(&self) -> Result<Option<String>> {
        self.optional("session")
    }

    fn paths(&self) -> Result<Vec<String>> {
        Ok(self.optional("paths")?.unwrap_or_default())
    }

    fn text(&self, name: &str) -> Result<String> {
        match self.optional::<String>(name)? {
            None => Err(Error::usage(format!(
                "the request is missing the field {name:?}"
            ))),
            Some(text) if text.is_empty() => {
                Err(Error::usage(format!("the field {name:?} is empty")))
            }
            Some(text) => Ok(text),
        }
    }
}
