import { hostname } from 'node:os';

/** The names by which a test reaches a server of its own. Through the proxy it would be refused. */
const OWN_NAMES = ['localhost', '127.0.0.1', '0.0.0.0', hostname()];

/** Sends a job's tools to the proxy at a port on the job's own loopback. */
export function proxyVariables(port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const direct = [...OWN_NAMES, '::1', '.localhost', '127.0.0.0/8'].join();
  return {
    ...{ http_proxy: url, https_proxy: url, no_proxy: direct },
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: direct },
    // Node's own fetch ignores those without this, and so does Yarn 2.
    ...{ NODE_USE_ENV_PROXY: '1', YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url },
  };
}

/** Java reads none of those variables, and Maven since 3.9 must be told to read these properties. */
export function javaProxyProperties(port: number): Record<string, string> {
  return {
    ...{ 'http.proxyHost': '127.0.0.1', 'http.proxyPort': String(port) },
    ...{ 'https.proxyHost': '127.0.0.1', 'https.proxyPort': String(port) },
    'http.nonProxyHosts': [...OWN_NAMES, '[::1]', '*.localhost', '127.*'].join('|'),
    'aether.connector.http.useSystemProperties': 'true',
  };
}
