import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../common/errors.js";

/** How to run a Zephyr image on this machine, with its shell on standard input and output. */
export interface Firmware {
  board: string;
  program: string;
  args: string[];
  /** This machine's loopback, as the firmware reaches it. */
  hostAddress: string;
}

const QEMU_BOARDS = [
  { board: "qemu_cortex_m3", machine: "lm3s6965evb", nic: "stellaris" },
  { board: "mps2/an386", machine: "mps2-an386", nic: "lan9118" },
  { board: "mps2/an521/cpu0/ns", machine: "mps2-an521", nic: "lan9118", tfm: true },
];
const BOARDS = [...QEMU_BOARDS.map(({ board }) => board), "native_sim"];
const ELF_MAGIC = "\x7fELF";
const ELF_MACHINE_ARM = 40;

function locate(path: string): string {
  if (!existsSync(path)) throw new UserError(`there is no firmware at ${path}`);
  if (!statSync(path).isDirectory()) return resolve(path);
  const image = ["zephyr.elf", "zephyr/zephyr.elf", "app/zephyr/zephyr.elf"]
    .map((name) => resolve(path, name))
    .find(existsSync);
  if (!image) throw new UserError(`${path} holds no zephyr.elf; is it a Zephyr build directory?`);
  return image;
}

/** From the build's configuration, or else from the Kconfig symbols that Zephyr puts in an ELF. */
function boardOf(image: string): string {
  const elf = readFileSync(image);
  if (elf.toString("latin1", 0, 4) !== ELF_MAGIC || elf.length < 20) {
    throw new UserError(`${image} is not an ELF file; give zephyr.elf or its build directory`);
  }
  if (elf.readUInt16LE(18) !== ELF_MACHINE_ARM) return "native_sim";
  const named = BOARDS.find((board) =>
    elf.includes(`CONFIG_BOARD_${board.toUpperCase().replaceAll("/", "_")}\0`),
  );
  if (named) return named;
  const config = join(dirname(image), ".config");
  const settings = existsSync(config) ? readFileSync(config, "utf8") : "";
  return /^CONFIG_BOARD_TARGET="(.*)"/m.exec(settings)?.[1] ?? "an unknown board";
}

/** Takes zephyr.elf, zephyr.exe or a build directory. */
export function findFirmware(path: string): Firmware {
  const image = locate(path);
  const board = boardOf(image);
  if (board === "native_sim") {
    // On this board zephyr.elf is only an input to the link of zephyr.exe.
    const linked = image.replace(/\.elf$/, ".exe");
    const program = existsSync(linked) ? linked : image;
    const args = ["-uart_stdinout", "-flash=flash.bin"];
    return { board, program, args, hostAddress: "127.0.0.1" };
  }

  const qemu = QEMU_BOARDS.find((known) => board.startsWith(known.board));
  if (!qemu) {
    throw new UserError(`${image} is for ${board}; these can be emulated: ${BOARDS.join(", ")}`);
  }
  const merged = join(dirname(image), "tfm_merged.hex");
  if (qemu.tfm && !existsSync(merged)) {
    throw new UserError(`${board} boots from TF-M's image, but there is no ${merged}`);
  }
  const args = [
    ...["-M", qemu.machine, "-display", "none", "-monitor", "none", "-serial", "stdio"],
    ...["-nic", `user,model=${qemu.nic}`],
    ...(qemu.tfm ? ["-device", `loader,file=${merged.replaceAll(",", ",,")}`] : ["-kernel", image]),
  ];
  return { board, program: "qemu-system-arm", args, hostAddress: "10.0.2.2" };
}
