import * as z from "zod";

/** A list in which order and repeats mean nothing, so that one setting has one hash. */
export const setOf = <const T extends readonly [string, ...string[]]>(members: T) =>
  z.array(z.enum(members)).overwrite((chosen) => members.filter((member) => chosen.includes(member)));
