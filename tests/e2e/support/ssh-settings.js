// An SSH server that can be turned on, for tests that never connect to it.
export const STAGING = '[ssh.staging]\nhost = "staging.invalid"\nuser = "deploy"\n';

export function knowStaging(world) {
  world.sh(`mkdir -p ~/.ssh; cd ~/.ssh; ssh-keygen -qt ed25519 -N '' -f staging
    echo "staging.invalid $(cat staging.pub)" > known_hosts`);
}
