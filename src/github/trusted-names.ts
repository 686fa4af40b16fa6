import { unlessMissing, type Connection } from './connection.js';
import { COPILOT } from './trust.js';

export interface NameProblem {
  text: string;
  /** Whether it is an App's name, so that there is a right spelling. */
  isApp: boolean;
}

/** The names in `--trust` that can match nobody. An App is named only as `name[bot]`. */
export async function checkTrustedNames(
  connection: Connection,
  names: string[],
): Promise<NameProblem[]> {
  const typeOf = async (username: string) =>
    (await unlessMissing(connection.read(({ rest }) => rest.users.getByUsername({ username }))))
      ?.data.type;
  const problems: NameProblem[] = [];
  for (const name of names.filter((each) => each !== COPILOT && !each.endsWith('[bot]'))) {
    if ((await typeOf(name)) === 'User') continue;
    const isApp = (await typeOf(`${name}[bot]`)) === 'Bot';
    const advice = isApp ? `For the App of that name, write ${name}[bot]` : 'It matches nobody';
    problems.push({ text: `--trust: no person on GitHub is called ${name}. ${advice}.`, isApp });
  }
  return problems;
}
