import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  // The API puts its base path in front, since only it knows where a proxy has mounted it.
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../../../dist/web',
    emptyOutDir: true,
    chunkSizeWarningLimit: 750,
  },
});
