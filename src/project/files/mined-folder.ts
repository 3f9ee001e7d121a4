/** Holds the cases and histories that were kept from the user's sessions, and ignores itself in git. */
export const minedFolder = 'cases/mined';
