@NullMarked
package io.dimstream.streams.internal.file;

import org.jspecify.annotations.NullMarked;
