package io.dimstream.sandbox.internal.command;

import io.dimstream.cli.internal.MoreCommands;
import io.dimstream.cli.internal.Terminal;
import java.util.List;

public final class SandboxCommands implements MoreCommands {
    @Override
    public List<Object> commands(Terminal terminal) {
        return List.of(new DemoCommand(terminal), new SandboxCommand(terminal));
    }
}
