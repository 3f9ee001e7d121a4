// Apart from the schemas, so that an error can be printed without loading them.
export const schemaVersion = 1;
