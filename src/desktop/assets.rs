//! The page's files, which are compiled into the binary.

use std::sync::LazyLock;

use serde_json::Value;

use crate::agents::history::History;

/// The agents whose transcripts tama can read, as `[name, label]`. The first one's always are.
static AGENTS: LazyLock<String> = LazyLock::new(|| {
    let agents = History::all().into_iter().map(|history| history.agent);
    let pairs: Value = agents
        .map(|agent| vec![agent.name(), agent.product()])
        .collect();
    pairs.to_string()
});

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The media type and the text of the file at `path`.
pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
    Some(match path {
        "" => ("text/html; charset=utf-8", include_str!("page/index.html")),
        "style.css" => ("text/css; charset=utf-8", include_str!("page/style.css")),
        "icon.svg" => ("image/svg+xml", include_str!("page/icon.svg")),
        "agents.json" => ("application/json", AGENTS.as_str()),
        "actions.js" => (SCRIPT, include_str!("page/actions.js")),
        "app.js" => (SCRIPT, include_str!("page/app.js")),
        "checkout.js" => (SCRIPT, include_str!("page/checkout.js")),
        "dialogs.js" => (SCRIPT, include_str!("page/dialogs.js")),
        "diff.js" => (SCRIPT, include_str!("page/diff.js")),
        "dom.js" => (SCRIPT, include_str!("page/dom.js")),
        "live.js" => (SCRIPT, include_str!("page/live.js")),
        "parts.js" => (SCRIPT, include_str!("page/parts.js")),
        "request.js" => (SCRIPT, include_str!("page/request.js")),
        "reviews.js" => (SCRIPT, include_str!("page/reviews.js")),
        "scoring.js" => (SCRIPT, include_str!("page/scoring.js")),
        "standing.js" => (SCRIPT, include_str!("page/standing.js")),
        _ => return None,
    })
}
