const TEST_PATH =
  /(?:^|\/)(?:tests?|specs?|__tests__|e2e\w*)\/|(?:^|[/._-])(?:tests?|spec)[._-][^/]*$|Tests?\.\w+$/;
const TEST_CASE =
  /\b(?:it|test|It|Entry|t\.Run)(?:\.each)?\(|\b(?:func Test|def test_)|#\[test\]|@Test\b|\[(?:Test|Fact)\]/;
const ASSERTION =
  /\b(?:assert|expect|Expect|Eventually|ASSERT_|EXPECT_|Assert\.|require\.[A-Z]|t\.(?:Error|Fatal|Fail))|\.should\b/;
const SKIP =
  /\.(?:skip\w*|only|todo|xfail|Skip\w*)\b|\b(?:xit|xtest|xdescribe|[XPF]It|Skip)\(|#\[ignore|@(?:Disabled|Ignore)\b/;
const COMMENT = /^.\s*(?:\/\/|\/\*|#(?!\[))/;

/**
 * Reads one file's diff for signs that its tests check less than they did. It goes by names that
 * are common across languages, so it only points the judge to a place and decides nothing.
 */
export function weakenedTests(diff: string): string[] {
  const firstHunk = diff.indexOf('\n@@');
  const header = firstHunk < 0 ? diff : diff.slice(0, firstHunk);
  const [, before = '', after = ''] = /^diff --git "?a\/(.+?)"? "?b\/(.+?)"?$/m.exec(header) ?? [];
  if (!TEST_PATH.test(before)) return [];
  if (/^deleted file mode/m.test(header)) return [`deletes the test file ${before}`];
  if (!TEST_PATH.test(after)) return [`renames the test file ${before} to ${after}`];

  const lines = diff.slice(header.length).split('\n');
  const count = (sign: string, pattern: RegExp) =>
    lines.filter((line) => line.startsWith(sign) && !COMMENT.test(line) && pattern.test(line))
      .length;
  const removed = (pattern: RegExp) => count('-', pattern) - count('+', pattern);
  const counts = {
    'tests removed': removed(TEST_CASE),
    'assertions removed': removed(ASSERTION),
    'assertions rewritten': Math.min(count('-', ASSERTION), count('+', ASSERTION)),
    'skip or focus marks added': -removed(SKIP),
  };
  const signs = Object.entries(counts).flatMap(([what, n]) => (n > 0 ? `${what}: ${n}` : []));
  return signs.length > 0 ? [`may weaken the tests in ${after} (${signs.join(', ')})`] : [];
}
