import { paragraphs } from '../../text/paragraphs.js';
import { data } from './parts.js';

export function aboutSubmodules(found?: { present: unknown[]; absent: string[] }): string {
  const { present = [], absent = [] } = found ?? {};
  return paragraphs(
    present.length > 0 &&
      'The submodules are checked out, but an edit or a commit inside one cannot be published.',
    absent.length > 0 &&
      data(
        'These submodules could not be fetched, and are empty. If that limited what you could check, say so',
        absent.join('\n'),
      ),
  );
}
