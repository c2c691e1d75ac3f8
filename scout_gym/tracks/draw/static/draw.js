const PAGE = 40;
const [task, outcome, showing, more] = ["task", "outcome", "showing", "more"].map((id) => document.getElementById(id));
const articles = [...document.querySelectorAll("#answers article")];
let most = PAGE;

function show() {
  let matches = 0;
  for (const article of articles) {
    const wanted = (!task.value || article.dataset.task === task.value)
      && (!outcome.value || article.dataset.outcomes.split(" ").includes(outcome.value));
    article.hidden = !wanted || ++matches > most;
  }
  showing.textContent = `${Math.min(matches, most)} of ${matches}`;
  more.hidden = matches <= most;
}

task.onchange = outcome.onchange = () => { most = PAGE; show(); };
more.onclick = () => { most += 3 * PAGE; show(); };
show();
