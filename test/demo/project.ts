/** The demo's repository, and the lines of the model that works on it. */
import { bash, call, turns, type Script } from '../support/model.js';
import { isFeedback, proposing, replyingWith } from '../support/rehearsal.js';

export const FILES = {
  '.github/oompa.yml': 'verify:\n  - node slug.test.mjs\n',
  'slug.mjs': "export const slug = (title) => title.toLowerCase().replace(' ', '-');\n",
  'slug.test.mjs': `import { equal } from 'node:assert';
import { slug } from './slug.mjs';
equal(slug('Hello World'), 'hello-world');
`,
};

const edit = (before: string, after: string) =>
  call('Edit', { file_path: 'slug.mjs', old_string: before, new_string: after });
const read = call('Read', { file_path: 'slug.mjs' });
const addTest = (title: string, expected: string) =>
  bash(`echo "equal(slug('${title}'), '${expected}');" >> slug.test.mjs`);
const commit = (subject: string, body: string) => bash(`git commit -qam '${subject}' -m '${body}'`);

const implement = turns(
  read,
  edit('replace(', 'replaceAll('),
  addTest('a b c', 'a-b-c'),
  commit('Replace every space in a slug', 'Only the first was replaced.'),
  proposing('Replace every space in a slug', 'Only the first space became a dash.'),
);

const answerReview = turns(
  read,
  edit("replaceAll(' '", 'replace(/ +/g'),
  addTest('a  b', 'a-b'),
  commit('Make one dash of a run of spaces', 'Two spaces gave two dashes.'),
  replyingWith('A run of spaces now makes one dash.'),
);

export const script: Script = (request) =>
  (isFeedback(request) ? answerReview : implement)(request);
