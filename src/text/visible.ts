import type { Nodes } from 'mdast';
import { decodeString } from 'micromark-util-decode-string';
import { withoutInvisible } from './characters.js';
import { nodesOf, parseMarkdown, rewrite, spanOf, type Span } from './markdown.js';
import type { Effort } from './work-limit.js';

type Edit = Span & { text: string };

const ENTITY = /&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,31});/gi;
const HIDDEN_HTML = /<!--(?:-?>|[^]*?(?:-->|$))|<!\[CDATA\[[^]*?(?:\]\]>|$)|<[!?][^>]*(?:>|$)/g;
const TAG = /<(\/?[a-z][a-z\d-]*)(?=[\s/])((?:"[^"]*"|'[^']*'|[^>])*?)(?:>|$)/gi;
const TARGET = /\s(?:href|src)=(?:"[^"\s]*"|'[^'\s]*')/i;
const DEFINITION_LINE = /^[ \t>*+-]*\[[^[\]]+\]:.*$/gm;
const ALT_TEXT_OR_TITLE = /(?<=!\[)[^[\]]+(?=\])|\s(?:"[^"]*"|'[^']*')(?=\))/g;

/**
 * The Markdown less what a reader of the rendered page does not see, so that whoever vouches for a
 * text has seen all that the agent gets. Code blocks and spans stay byte for byte.
 */
export function visibleText(markdown: string, effort?: Effort): string {
  const tree = parseMarkdown(markdown, { effort });
  if (!tree) return withoutAnyHidingPlace(markdown);
  const nodes = nodesOf(tree);
  const unused = unusedDefinitions(nodes);
  const edits = nodes.flatMap((node) =>
    unused.has(node) ? [{ ...spanOf(node), text: '' }] : editsOf(node, markdown),
  );
  return rewrite(markdown, edits, visibleCharacters);
}

function editsOf(node: Nodes, markdown: string): Edit[] {
  const { start, end } = spanOf(node);
  const source = markdown.slice(start, end);
  const replace = (text: string, from = start) => [
    { start: from, end, text: visibleCharacters(text) },
  ];
  switch (node.type) {
    case 'inlineCode':
      return [{ start, end, text: source }];
    case 'code':
      return [{ start, end, text: withoutFenceRemarks(source) }];
    case 'html':
      return htmlEdits({ start, end }, markdown);
    case 'image':
      return replace(`![image](${node.url})`);
    case 'imageReference':
      return replace(`![image][${node.label ?? node.identifier}]`);
    case 'definition':
      return node.title ? replace(`[${node.label ?? node.identifier}]: ${node.url}`) : [];
    case 'link': {
      const label = node.children.at(-1);
      if (!label) return replace('');
      return node.title ? replace(`](${node.url})`, spanOf(label).end) : [];
    }
    case 'table': {
      // GitHub drops the cells that have no column.
      const columns = node.align?.length ?? 0;
      return node.children.flatMap((row) => {
        const extra = row.children[columns];
        return extra ? [{ start: spanOf(extra).start, end: spanOf(row).end, text: '|' }] : [];
      });
    }
    default:
      return [];
  }
}

/** Of definitions with one label only the first can be used. */
function unusedDefinitions(nodes: Nodes[]): Set<Nodes> {
  const keyOf = (node: Nodes) =>
    'identifier' in node ? `${node.type.startsWith('footnote')} ${node.identifier}` : '';
  const wanted = new Set(nodes.filter((node) => node.type.endsWith('Reference')).map(keyOf));
  return new Set(
    nodes.filter((node) => /definition$/i.test(node.type) && !wanted.delete(keyOf(node))),
  );
}

/** A fence's first line is not shown. Its language is worth keeping, and the rest is not. */
function withoutFenceRemarks(code: string): string {
  return code.replace(/^((?:`{3,}|~{3,})[ \t]*[\w+#.-]{0,30})[^\r\n]*/, '$1');
}

/** A comment that its block leaves open hides the rest of the page. */
function htmlEdits({ start, end }: Span, markdown: string): Edit[] {
  const html = markdown.slice(start, end);
  const opened = html.lastIndexOf('<!--');
  const isOpen = opened >= 0 && !html.includes('-->', opened + 2);
  return [{ start, end: isOpen ? markdown.length : end, text: visibleHtml(html) }];
}

function visibleHtml(html: string): string {
  const bare = html
    .replace(HIDDEN_HTML, '')
    .replace(TAG, (_, name: string, rest: string) => `<${name}${TARGET.exec(rest)?.[0] ?? ''}>`);
  return visibleCharacters(bare);
}

function visibleCharacters(text: string): string {
  const isHidden = (entity: string) => withoutInvisible(decodeString(entity)) === '';
  return withoutInvisible(text.replace(ENTITY, (entity) => (isHidden(entity) ? '' : entity)));
}

/** Without a parse, code cannot be told from a hiding place, so it gets no exemption. */
function withoutAnyHidingPlace(markdown: string): string {
  const text = visibleHtml(markdown).replace(DEFINITION_LINE, '').replace(ALT_TEXT_OR_TITLE, '');
  return `${text}\n\n(This text was too intricate to parse, so markup is missing from its code too.)`;
}
