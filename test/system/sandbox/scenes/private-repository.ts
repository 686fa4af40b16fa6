// Takes an issue in a private repository through the built CLI, among the stand-ins.
import { bash, turns } from '../../../support/model.js';
import { DONE, startRehearsal, writing } from '../../../support/rehearsal.js';
import { startStandIns } from './stand-ins.js';

const { mode, site } = JSON.parse(process.argv[2]);
await startStandIns(site);
const fetching = (host) => `echo "${host} gave $(curl -sf http://${host}/hello || echo nothing)"`;
const { repo, model, ...oompa } = await startRehearsal({
  files: {
    'a.txt': 'one\n',
    '.github/oompa.yml': 'setup: curl -sf http://public.test/hello\nverify: [grep . a.txt]\n',
  },
  script: turns(bash(['public.test', 'other.test'].map(fetching).join('; ')), writing('two'), DONE),
});
Object.assign(repo, { private: true });
const issue = oompa.labelledIssue();
const { output } = await oompa.run('--once', '--isolation', mode);
const comments = [issue, ...repo.pulls].flatMap((each) => each.comments.map(({ body }) => body));
console.log(
  JSON.stringify({
    output,
    drafts: repo.pulls.map(({ draft }) => draft),
    agentSaw: model.requests.at(-1)?.conversation.match(/\w+\.test gave (hello|nothing)/g),
    named: comments.join().match(/(?<=- ").*(?=")/g),
  }),
);
process.exit();
