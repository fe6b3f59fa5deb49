import type { Command } from "commander";
import { addConfigOption } from "../options/store.js";
import { addCredentialCommand } from "./device/credential.js";
import { addEnrolmentCommands } from "./device/enrolment.js";
import { addOwnerCommands } from "./device/owner.js";

export type AddCommand = (name: string, description: string) => Command;

export default function (parent: Command): void {
  const command: AddCommand = (name, description) =>
    addConfigOption(parent.command(name).description(description));
  addEnrolmentCommands(command);
  addCredentialCommand(command);
  addOwnerCommands(command);
}
