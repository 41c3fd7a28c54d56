/** Scoring a range of earlier commits. */

import { announce, ask, field, show } from "./dialogs.js";
import { element } from "./dom.js";
import { badge, code, counted, details, empty, commitId, paths, row, sentence } from "./parts.js";
import { Failure, request } from "./request.js";

/** @import { ScoredCommit } from "./request.js" */

/**
 * The agent whose transcripts are always read, and those whose transcripts are read on request.
 * @type {[name: string, label: string][]}
 */
const [ALWAYS_READ, ...AGENTS] = await (await fetch("agents.json")).json();

/** @type {Record<NonNullable<ScoredCommit["result"]>, [import("./parts.js").Tone, string]>} */
const RESULTS = { earned: ["good", "Earned"], lost: ["bad", "Lost"], withdrawn: ["plain", "Withdrawn"] };

const WARNING =
  "This is no preview. The charges are real, and can block a running session. " +
  "The formatters that each commit declares are run on this machine.";

/** @param {string} repository */
export function askToScore(repository) {
  if (!repository) return announce({ news: "First give the path of a repository, at the top of the page." });
  const box = { type: "checkbox", required: false };
  const transcripts = element(
    "fieldset",
    element("legend", "Transcripts to read"),
    field(ALWAYS_READ[1], { ...box, checked: true, disabled: true }),
    AGENTS.map(([value, label]) => field(label, { ...box, name: "agents", value })),
  );
  const body = [
    sentence("Finds the session that made each commit of ", code(repository), ", and scores it."),
    element("p.problem.caution", WARNING),
    field("Range", { name: "range", spellcheck: false, placeholder: "HEAD~20..HEAD, or HEAD for the whole history" }),
    transcripts,
  ];
  ask("Score earlier commits", "Score", body, async (fields) => {
    const range = String(fields.get("range")).trim();
    const agents = fields.getAll("agents").map(String);
    const commits = await request("standing/score-details", { repository, range, agents }).catch(explainFailure);
    show(`Scores of ${range} in ${repository}`, results(commits, agents));
  });
}

/**
 * @param {unknown} error
 * @returns {never}
 */
function explainFailure(error) {
  if (!(error instanceof Failure)) throw error;
  const rest = "Commits that were scored before this keep their scores. Scoring the range again counts none twice.";
  throw new Error(`${error.message}\n${rest}`, { cause: error });
}

/**
 * @param {ScoredCommit[]} commits
 * @param {string[]} agents those whose transcripts were read
 */
function results(commits, agents) {
  if (commits.length === 0) return [empty("No commit to score", "The range is empty, or holds only merges.")];
  const count = (/** @type {ScoredCommit["result"]} */ wanted) =>
    commits.filter(({ result }) => result === wanted).length;
  const recorded = commits.filter((commit) => commit.recorded).length;
  const unread = AGENTS.filter(([agent]) => !agents.includes(agent));
  const isUncovered = commits.some(({ cause }) => cause?.startsWith("uncovered"));
  const labels = new Intl.ListFormat("en-GB").format(unread.map(([, label]) => label));
  const hint = `To cover more commits, score again with ${labels} ticked.`;
  return [
    sentence(`${counted(commits.length, "commit")}, ${recorded} newly scored`),
    details(`${count("earned")} earned`, `${count("lost")} lost`, `${count(null)} not scored`),
    isUncovered && unread.length > 0 && details(hint),
    element("div.card", element("ul", commits.map(scoredRow))),
  ];
}

/** @param {ScoredCommit} scored */
function scoredRow({ commit, subject, short_id: id, unformatted, result, recorded, cause }) {
  const body = [
    element("p", subject),
    paths(unformatted),
    details(commitId(commit), id && code(id), result && !recorded && "scored earlier"),
    !result && cause && element("p.cause", cause),
  ];
  return row(result ? badge(...RESULTS[result]) : badge("plain", "Not scored"), body);
}
