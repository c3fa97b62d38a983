import { defineConfig } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { patienceMs } from './test/harness/install';

export default defineConfig({
  testDir: 'test',
  outputDir: 'test-results/run',
  globalSetup: './test/harness/install.ts',
  forbidOnly: true,
  workers: 1,
  timeout: 240_000,
  expect: { timeout: patienceMs },
  reporter: 'list',
  use: {
    launchOptions: {
      executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
      args: ['--disable-gpu', '--disable-quic'],
    },
  },
});
