package io.dimstream.cli.internal;

import java.util.List;

/** Lets a module on the class path add commands, as the sandbox does. */
public interface MoreCommands {
    /** Objects with picocli's annotations. */
    List<Object> commands(Terminal terminal);
}
