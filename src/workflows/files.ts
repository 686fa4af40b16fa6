import { LRUCache } from 'lru-cache';
import { entriesOf, type Git } from '../git/git.js';
import { isWorkflow, WORKFLOW_FOLDER, type WorkflowFiles } from './change.js';

/** By commit id, which settles the files whatever the repository. */
const known = new LRUCache<string, WorkflowFiles>({
  max: 200,
  maxSize: 2_000_000,
  sizeCalculation: (files) => Object.values(files).reduce((sum, text) => sum + text.length, 1),
});

export async function readWorkflows(git: Git, commit: string): Promise<WorkflowFiles> {
  const files = known.get(commit) ?? (await readFiles(git, commit));
  known.set(commit, files);
  return files;
}

/** It takes one git process if the commit has no workflows, and two if it has any. */
async function readFiles(git: Git, commit: string): Promise<WorkflowFiles> {
  const listed = await git(['ls-tree', '-z', '--long', commit, `${WORKFLOW_FOLDER}/`]);
  const blobs = entriesOf(listed).flatMap((entry) => {
    const [, id, size, path = ''] = /^\d+ blob (\w+) +(\d+)\t([^]*)$/.exec(entry) ?? [];
    return isWorkflow(path) ? { id, size: Number(size), path } : [];
  });
  if (blobs.length === 0) return {};

  const chunks: Buffer[] = [];
  await git(['cat-file', '--batch='], {
    input: blobs.map(({ id }) => `${id}\n`).join(''),
    onStdout: (chunk) => chunks.push(chunk),
  });
  const output = Buffer.concat(chunks);
  const files: WorkflowFiles = {};
  // Each comes between two newlines.
  let at = 1;
  for (const { path, size } of blobs) {
    files[path] = output.toString('utf8', at, at + size);
    at += size + 2;
  }
  return files;
}
