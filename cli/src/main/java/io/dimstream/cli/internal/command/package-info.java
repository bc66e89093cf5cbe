@NullMarked
package io.dimstream.cli.internal.command;

import org.jspecify.annotations.NullMarked;
