// A small internet on the loopback of a network namespace: a name server, and one static site.
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { tempDirectory } from '../../../support/temp.js';
import { writeFile } from '../../../sandbox/host.js';

const PUBLIC = '11.0.0.1';
const NAMES = { public: PUBLIC, other: PUBLIC, private: '10.1.1.1', loopback: '127.0.0.1' };
/** The first label of each name that has been looked up. */
export const lookedUp = new Set<string>();
export const MODEL_PORT = 4000;

export const COMPANY_PROXY = 'worker:letmein@10.1.1.1';
/** What the company's proxy has been asked for. */
export const proxied: string[] = [];

export async function startStandIns(site: string) {
  if (Object.keys(networkInterfaces()).length > 0) throw new Error('Run this in a new namespace.');
  const folder = tempDirectory();
  writeFile(join(folder, 'resolv.conf'), 'nameserver 127.0.0.53\n');
  // A local route makes an address answer without being one of the host's own, as 11.0.1.1 is.
  const setUp = `
    ip link set lo up
    ip address add 11.0.1.1/32 dev lo
    for address in 11.0.0.1 10.1.1.1 169.254.7.7; do ip route add local $address dev lo; done
    mount --bind resolv.conf /etc/resolv.conf
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem \
      -out site.pem -subj /CN=public.test -addext subjectAltName=DNS:public.test,DNS:outside.test,IP:10.1.1.1`;
  execFileSync('sh', ['-ec', setUp], { cwd: folder, stdio: 'pipe' });

  const serve = (request, response) => {
    const path = join(site, request.url.replace(/\?.*/, '').replace(/\/$/, '/index.html'));
    response.setHeader('content-type', path.endsWith('.html') ? 'text/html' : 'text/plain');
    if (existsSync(path)) createReadStream(path).pipe(response);
    else response.writeHead(404).end();
  };
  const certificate = join(folder, 'site.pem');
  const tls = { key: readFileSync(join(folder, 'key.pem')), cert: readFileSync(certificate) };
  // It never ends its answer, so its first words arrive only if nothing holds them back.
  const model = http.createServer((_, response) => response.write('first words\n'));
  const servers = [
    http.createServer(serve).listen(80),
    https.createServer(tls, serve).listen(443),
    asCompanyProxy(http.createServer()).listen(3128),
    asCompanyProxy(https.createServer(tls)).listen(3129),
    model.listen(MODEL_PORT, '127.0.0.1'),
    nameServer().bind(53, '127.0.0.53'),
  ];
  await Promise.all(servers.map((server) => once(server, 'listening')));
  return certificate;
}

/** It leads to the site whatever the name, so it also reaches names that only it can resolve. */
function asCompanyProxy(server: http.Server) {
  const admits = ({ url, headers }) => {
    proxied.push(url);
    return headers['proxy-authorization'] === `Basic ${btoa('worker:letmein')}`;
  };
  server.on('request', (request, response) => {
    if (!admits(request)) return response.writeHead(407).end();
    http.get(`http://${PUBLIC}${new URL(request.url).pathname}`, (answer) => answer.pipe(response));
  });
  return server.on('connect', (request, socket) => {
    if (!admits(request)) return socket.end('HTTP/1.1 407 Who is it\r\n\r\n');
    const site = connect(Number(request.url.split(':').at(-1)), PUBLIC).on('error', () => {});
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(site).pipe(socket);
  });
}

function nameServer() {
  const socket = createSocket('udp4', (query, client) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const label = question.toString('latin1', 1, 1 + question[0]);
    lookedUp.add(label);
    const address = NAMES[label];
    const known = address && question.at(-3) === 1;
    const header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, known ? 1 : 0, 0, 0, 0, 0];
    const answer = known ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...address.split('.')] : [];
    socket.send(Buffer.from([...header, ...question, ...answer]), client.port, client.address);
  });
  return socket;
}
