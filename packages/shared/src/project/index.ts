export { hasRole, inScope, type Role, roleSchema, type Scope } from './access.ts';
