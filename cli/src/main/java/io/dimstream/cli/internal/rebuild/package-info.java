@NullMarked
package io.dimstream.cli.internal.rebuild;

import org.jspecify.annotations.NullMarked;
