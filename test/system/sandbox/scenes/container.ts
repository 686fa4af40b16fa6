// Runs each script in a job of its own, with no right to mount, as in Docker. The /etc and /var/tmp
// that it changes are its own.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { inJob, script, withExecutor } from '../../../sandbox/host.js';
import { tempDirectory } from '../../../support/temp.js';

if (Object.keys(networkInterfaces()).length > 0) throw new Error('Run this in a new namespace.');
const { scripts, options = {}, isInside } = JSON.parse(process.argv[2]);

if (isInside) {
  const before = readFileSync('/etc/passwd', 'utf8');
  const printed = await withExecutor('user', options, async (executor) => {
    const all = [];
    for (const [at, text] of scripts.entries()) {
      all.push(
        await inJob(executor, { workspace: `1-${at}` }, text).catch(({ message }) => message),
      );
    }
    return all;
  });
  const passwdIsRestored = readFileSync('/etc/passwd', 'utf8') === before;
  console.log(JSON.stringify({ printed, passwdIsRestored }));
} else {
  const setUp = `cp -a /etc etc; mount -n --bind etc /etc
    for folder in /var/tmp /dev/shm /sys/fs/cgroup; do mount -n -t tmpfs none $folder; done`;
  execFileSync('sh', ['-ec', setUp], { cwd: tempDirectory() });
  const withoutMounts = ['--bounding-set=-sys_admin,-sys_ptrace', '--inh-caps=-all'];
  const inside = script('container', { scripts, options, isInside: true });
  execFileSync('setpriv', [...withoutMounts, ...inside], { stdio: 'inherit' });
}
