package io.dimstream.sandbox.internal;

import io.dimstream.cli.internal.Failure;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** The directory of one sandbox. It may be the user's and hold other files, so ours keep to one folder in it. */
final class SandboxDirectory implements Closeable {
    private static final FileAttribute<?> PRIVATE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

    private final Path root;
    private final boolean temporary;
    private final FileChannel lock;

    /** Without a directory to keep, makes a temporary one. */
    SandboxDirectory(@Nullable Path kept) throws IOException {
        temporary = kept == null;
        root = kept == null
                ? Files.createTempDirectory("dimstream-")
                : kept.toAbsolutePath().normalize();
        if (root.toString().contains(",")) {
            throw Failure.wrongUsage(
                    root + ": Kafka cannot keep its data under a path with a comma; choose another --dir");
        }
        try {
            Files.createDirectories(own(""));
            lock = FileChannel.open(own("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        } catch (IOException e) {
            throw Failure.wrongUsage(root + ": is not a directory that can be written to; choose another --dir");
        }
        if (lock.tryLock() == null) {
            lock.close();
            throw Failure.wrongUsage(root + ": another sandbox is using it; stop that one, or choose another --dir");
        }
        Files.deleteIfExists(propertiesFile());
    }

    Path own(String name) {
        return root.resolve("dimstream-sandbox").resolve(name);
    }

    /** It exists only while the sandbox is ready, so scripts can wait for it. */
    Path propertiesFile() {
        return root.resolve("dimstream.properties");
    }

    /** In one step, and for the owner's eyes only. */
    void write(Path file, String content) throws IOException {
        Path draft = Files.writeString(Files.createTempFile(own(""), "draft", "", PRIVATE), content);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            if (temporary) {
                Utils.delete(root.toFile());
            }
        }
    }
}
