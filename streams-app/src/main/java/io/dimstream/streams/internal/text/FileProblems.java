package io.dimstream.streams.internal.text;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.zip.ZipException;

/** Says in plain words why a file cannot be used. */
public final class FileProblems {
    private FileProblems() {}

    public static String describe(Path file, IOException e) {
        if (e instanceof NoSuchFileException) {
            return file + ": no such file or directory; check the path";
        }
        if (e instanceof AccessDeniedException) {
            return file + ": permission denied; check who may use it";
        }
        if (Files.isDirectory(file)) {
            return file + ": is a directory; name a file";
        }
        if (e instanceof ZipException || e instanceof EOFException) {
            return file + ": the gzip data is damaged or cut short; compress or copy the file again";
        }
        return file + ": " + (e instanceof FileSystemException system ? system.getReason() : e.getMessage());
    }
}
