/** The Commit standing screen. */

import { element, find, update } from "./dom.js";
import { announce, ask, onSubmit } from "./forms.js";
import { LiveView } from "./live.js";
import { ago, badge, button, code, counted, details, empty, figures } from "./parts.js";
import { loading, objectId, paths, row, signed } from "./parts.js";
import { request } from "./request.js";

/** @import { Charge, ScoredCommit, Standing } from "./request.js" */

export const view = new LiveView(find("#standing-view", HTMLElement), async () => {
  const standings = await request("standing/list", {});
  if (standings.length === 0) {
    const explanation = "A session appears here with its first commit. Older commits can be scored below.";
    return [element("div.card", empty("No session has been scored yet", explanation))];
  }
  const total = (/** @type {(standing: Standing) => number} */ part) =>
    standings.reduce((sum, one) => sum + part(one), 0);
  const clean = standings.filter(({ charges }) => charges.length === 0);
  return [
    figures(
      ["Sessions", standings.length, "plain"],
      ["Blocked", total(({ blocked }) => Number(blocked)), "bad"],
      ["Points earned", total(({ earned }) => earned), "good"],
      ["Charges", total(({ charges }) => charges.length), "caution"],
    ),
    ...standings.filter(({ charges }) => charges.length > 0).map(chargedCard),
    // These only ever grow in number, and would push the form below out of reach.
    clean.length > 0 &&
      element(
        "div.card.long",
        clean.map((standing) => element("article", heading(standing))),
      ),
  ];
});

/** @param {Standing} standing */
function heading({ session, earned, lost, standing, blocked }) {
  return element(
    "header",
    element(`span.points.${blocked ? "bad" : standing > 0 ? "good" : "plain"}`, signed(standing)),
    element("div.body", element("h3", code(session)), details(`${earned} earned`, `${lost} lost`)),
    blocked && badge("bad", "Blocked"),
  );
}

/** @param {Standing} standing */
function chargedCard(standing) {
  const charges = element("ul", standing.charges.map(chargeRow));
  return element(standing.blocked ? "article.card.alarm" : "article.card", heading(standing), charges);
}

/** @param {Charge} charge */
function chargeRow(charge) {
  const { id, agent, repository, unformatted, recordedAt } = charge;
  const body = [paths(unformatted), details(ago(recordedAt), agent, repository, code(id))];
  return row(
    badge("caution", "Charge"),
    body,
    button("Withdraw", `charge ${id}`, () => withdraw(charge)),
  );
}

/** @param {Charge} charge */
function withdraw({ id, session, unformatted }) {
  const about = ["Session ", code(session), " gets back the point it lost for ", paths(unformatted)];
  ask(find("#withdraw-dialog", HTMLDialogElement), about, async (fields) => {
    const { standing } = await request("standing/withdraw", { id, reason: String(fields.get("reason")) });
    const state = standing.blocked ? "is still blocked" : "is free to work";
    await view.refresh();
    announce(`Charge withdrawn. ${session} stands at ${signed(standing.standing)} and ${state}.`);
  });
}

/** @param {ScoredCommit} scored */
function scoredRow({ commit, subject, session, unformatted, recorded, cause }) {
  const lost = unformatted.length > 0;
  const point = lost ? badge("bad", "Lost") : badge("good", "Earned");
  const body = [
    element("p", subject),
    details(objectId(commit), session && code(session)),
    cause && element("p.cause", cause),
    lost && paths(unformatted),
  ];
  return row(recorded ? point : badge("plain", "Not scored"), body);
}

const results = find("#score-view", HTMLElement);

onSubmit(find("#score-form", HTMLFormElement), async (fields) => {
  update(results, loading("Reading transcripts and running formatters…"));
  try {
    const commits = await request("standing/score", {
      repository: String(fields.get("repository")),
      range: String(fields.get("range")).trim(),
      agents: fields.getAll("agents").map(String),
    });
    const recorded = commits.filter((commit) => commit.recorded).length;
    const summary = element("p.summary", `${counted(commits.length, "commit")}, ${recorded} newly scored`);
    const nothing = empty("No commit to score", "The range is empty, or holds only merges.");
    update(results, commits.length > 0 ? [summary, element("ul", commits.map(scoredRow))] : nothing);
  } catch (error) {
    update(results);
    throw error;
  } finally {
    await view.refresh();
  }
});
