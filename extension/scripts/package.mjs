// Packs the extension and a mullion binary into a VSIX.
// Usage: package.mjs [--binary FILE] [--target linux-x64|darwin-arm64|...] [--out FILE]
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { manifest } from './manifest.mjs';

const root = path.dirname(import.meta.dirname);
const { values: options } = parseArgs({
  options: {
    binary: { type: 'string', default: path.join(root, '../dist/mullion') },
    target: { type: 'string', default: `${process.platform}-${process.arch}` },
    out: { type: 'string', default: path.join(root, '../dist/mullion.vsix') },
  },
});

const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'mullion-vsix-'));
try {
  const common = { absWorkingDir: root, bundle: true, minify: true };
  await build({
    ...common,
    entryPoints: ['src/main.ts'],
    outdir: stage,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
  });
  await build({
    ...common,
    entryPoints: ['src/**/*.page.ts'],
    outbase: 'src',
    outdir: path.join(stage, 'pages'),
  });
  fs.cpSync(options.binary, path.join(stage, 'bin/mullion'));
  fs.cpSync(path.join(root, 'media'), path.join(stage, 'media'), { recursive: true });
  fs.cpSync(path.join(root, 'README.md'), path.join(stage, 'README.md'));
  fs.writeFileSync(path.join(stage, 'package.json'), JSON.stringify(manifest(root), undefined, 2));
  fs.writeFileSync(path.join(stage, '.vscodeignore'), '');
  await createVSIX({
    cwd: stage,
    packagePath: path.resolve(options.out),
    target: options.target,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
} finally {
  fs.rmSync(stage, { recursive: true });
}
